package io.evenkeel.control.split;

import io.evenkeel.api.Calls;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * Decides whether a side fails clearly more than the others, by a CUSUM test on each round's counts.
 *
 * <p>A side is <em>allowed</em> twice the others' odds of failing, and half a point more. Each round adds the log of how much
 * likelier its failures are at a far higher rate than at that one, and the sum never falls below zero. If failures are
 * independent, a side within its allowance reaches a sum of {@code h} less than once in {@code e^h} rounds. They come in bursts,
 * though, so no single round can give more than a third of that.
 */
final class FailureTest {
    /** Once in over three million rounds, which at the default interval is 4,500 hours. */
    private static final double PROOF = 15;

    private static final double MOST_IN_A_ROUND = PROOF / 3;

    /** What a round without a failure takes away at least, so that rare bursts do not add up at low traffic. */
    private static final double FORGIVEN = 0.5;

    private static final double ALLOWED_ODDS = 2;
    private static final double ALLOWED_RATE = 0.005;

    /** Multiples of the allowed odds. The first finds a small excess in much traffic, and the second a large one in little. */
    private static final double[] ALTERNATIVES = {3, 30};

    private static final int ROUNDS = 60;

    /** What was counted at the side and at the others in one round, by one or more witnesses. */
    private record Counts(List<Calls> side, List<Calls> others) {}

    /** Oldest first. */
    private final List<Counts> rounds = new ArrayList<>();

    /** Takes a round, and says in words what it has found, if anything. No witness is believed against the rest. */
    Optional<String> judge(List<Calls> side, List<Calls> others) {
        rounds.add(new Counts(side, others));
        if (rounds.size() > ROUNDS) {
            rounds.remove(0);
        }
        if (sum(side, any -> true).failed() == 0 || evidence(any -> true) < PROOF) {
            return Optional.empty();
        }
        Set<Long> witnesses = new HashSet<>();
        rounds.forEach(round -> round.side.forEach(calls -> witnesses.add(calls.client())));
        for (long accuser : witnesses) {
            LongPredicate rest = witness -> !Calls.overlap(witness, accuser);
            if (witnesses.stream().anyMatch(rest::test) && evidence(rest) < PROOF) {
                return Optional.empty();
            }
        }
        List<Counts> latest = rounds.subList(rounds.size() - 3, rounds.size());
        return Optional.of(String.format(
                Locale.ROOT,
                "%.1f%% of its requests failed, against %.1f%% of the others'",
                100
                        * rate(sum(
                                latest.stream()
                                        .flatMap(round -> round.side.stream())
                                        .toList(),
                                any -> true)),
                100
                        * rate(sum(
                                latest.stream()
                                        .flatMap(round -> round.others.stream())
                                        .toList(),
                                any -> true))));
    }

    private double evidence(LongPredicate witnesses) {
        List<Calls> others =
                rounds.stream().map(round -> sum(round.others, witnesses)).toList();
        double[] sums = new double[ALTERNATIVES.length];
        double most = 0;
        for (int i = 0; i < rounds.size(); i++) {
            Calls side = sum(rounds.get(i).side, witnesses);
            // A fault that both have may be reported a round apart.
            double usual = Math.max(
                    highestLikelyRate(others.get(i)),
                    Math.max(
                            rate(others.get(Math.max(0, i - 1))),
                            rate(others.get(Math.min(i + 1, rounds.size() - 1)))));
            double allowed = timesOdds(usual, ALLOWED_ODDS) + ALLOWED_RATE;
            most = 0;
            for (int a = 0; a < sums.length; a++) {
                sums[a] = Math.max(0, sums[a] + logLikelihoodRatio(side, allowed, ALTERNATIVES[a]));
                most = Math.max(most, sums[a]);
            }
        }
        return most;
    }

    private static double logLikelihoodRatio(Calls side, double allowed, double multiple) {
        if (side.ended() == 0) {
            return 0;
        }
        if (allowed >= 1) {
            return -FORGIVEN;
        }
        double worse = timesOdds(allowed, multiple);
        double ratio =
                side.failed() * Math.log(worse / allowed) + side.answered() * Math.log((1 - worse) / (1 - allowed));
        return Math.min(ratio, side.failed() > 0 ? MOST_IN_A_ROUND : -FORGIVEN);
    }

    /** It is 1 for those that had no request, so a side is never judged against nothing. */
    private static double highestLikelyRate(Calls calls) {
        return Math.min(1, (calls.failed() + 2 * Math.sqrt(calls.failed()) + 1) / (calls.ended() + 1));
    }

    private static double rate(Calls calls) {
        return calls.ended() > 0 ? calls.failed() / calls.ended() : 0;
    }

    private static double timesOdds(double rate, double multiple) {
        return multiple * rate / (multiple * rate + 1 - rate);
    }

    private static Calls sum(List<Calls> all, LongPredicate witnesses) {
        return all.stream()
                .filter(calls -> witnesses.test(calls.client()))
                .reduce(new Calls(0, 0, 0, 0, 0, 0), Calls::plus);
    }
}
