package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import com.google.common.collect.Sets;
import io.evenkeel.api.Figure;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Sample;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * Measures how much of a light pool's load follows its weights. Load alone cannot tell machines that differ in speed from
 * machines that differ in upkeep; a small change of weights can.
 *
 * <p>Every fourth endpoint by load is lowered, and the rest take its traffic: a tenth more at most, which is safe even if a
 * peak comes. Phases with and without that change alternate, and grow longer to allow for slow feedback. The two groups are
 * compared with each other, so a change of demand mostly cancels.
 */
final class Probe {
    private static final int ONE_IN = 4;
    private static final double MOST_RAISED = 0.1;
    private static final double MOST_LOWERED = 0.4;

    /** However small its share of a blend, the law does not push further than this, as a logarithm. */
    private static final double MAX_OFFSET = 1.5;

    /** Lengths are in reports from each endpoint. After the first phase, the start of each passes unmeasured. */
    private static final int FIRST_PHASE = 4;

    private static final int LONGEST_PHASE = 20;

    /** The standard error of an answer that will do. Unless it shows the present load to be safe, it takes two cycles. */
    private static final double ROUGH = 0.2;

    private static final double MOST_RESPONSE = 0.99;
    private static final double CLEARLY_NOT = 0.4;
    private static final int ENOUGH_TO_TELL = 6;
    private static final int LAST_PHASE = 15;

    /** So that one wrong reporter cannot speak for its group. */
    private static final double MAX_RATIO = 5;

    /** Weighted means: of the differences between the groups, and of the inverse of the pool's load. */
    private static final class Contrast {
        double samples;
        double load;
        double traffic;
        double lightness;

        /** The sum of squares of how far load and traffic differ from round to round. */
        double squares;

        void add(double nextLoad, double nextTraffic, double poolLoad, double worth) {
            double surprise = (nextLoad - nextTraffic) - (load - traffic);
            squares += worth * surprise * surprise * samples / (samples + worth);
            samples += worth;
            lightness += (1 / poolLoad - lightness) * worth / samples;
            load += (nextLoad - load) * worth / samples;
            traffic += (nextTraffic - traffic) * worth / samples;
        }
    }

    private final Set<EndpointLoop> lowered = new LinkedHashSet<>();
    private final Set<EndpointLoop> others = new LinkedHashSet<>();
    private final Contrast off = new Contrast();
    private final Contrast on = new Contrast();

    /** Counted requests show what a change of weights really did, however late or blunted. */
    private final boolean byRequests;

    private int phase;
    private double elapsed;

    Probe(List<EndpointLoop> endpoints) {
        List<EndpointLoop> ranked = endpoints.stream()
                .filter(Probe::canTakePart)
                .sorted(Comparator.comparingDouble(
                        endpoint -> -endpoint.signal().busy()))
                .toList();
        int wanted = Math.max(1, ranked.size() / ONE_IN);
        for (int rank = 0; rank < ranked.size(); rank++) {
            // The second of each four, so that those lowered are typical, and sooner busy than idle.
            (rank % ONE_IN == 1 && lowered.size() < wanted ? lowered : others).add(ranked.get(rank));
        }
        byRequests = ranked.stream().allMatch(endpoint -> rps(endpoint) > 0);
    }

    /** Whether its groups are still those that it began with, and most of the pool. */
    boolean isIntact(List<EndpointLoop> endpoints) {
        List<EndpointLoop> able = endpoints.stream().filter(Probe::canTakePart).toList();
        long present = able.stream().filter(all()::contains).count();
        return !lowered.isEmpty() && present > 0.98 * all().size() && present > 0.6 * able.size();
    }

    /** What it adds to the log of an endpoint's weight. A law that has only a share of a blend must push harder. */
    double offset(EndpointLoop endpoint, double share) {
        if (phase % 2 == 0 || !lowered.contains(endpoint)) {
            return 0;
        }
        double ratio = (double) others.size() / lowered.size();
        double cut = Math.min(MOST_LOWERED, MOST_RAISED * ratio);
        return Math.max(-MAX_OFFSET, Math.log((1 - cut) / (1 + cut / ratio)) / share);
    }

    /** Takes a round's signals, and returns the pool's upkeep once that is known. {@code mostUpkeep} is what it could be. */
    OptionalDouble observe(double poolLoad, double mostUpkeep, double noise) {
        double worth = (double) all().stream()
                        .filter(endpoint -> endpoint.signal().isFresh())
                        .count()
                / all().size();
        int length = Math.min(FIRST_PHASE * (phase + 1), LONGEST_PHASE);
        elapsed += worth;
        if (worth > 0 && (phase == 0 || elapsed > length / (byRequests ? 4.0 : 2.0))) {
            double load = contrast(
                    endpoint -> Math.min(MAX_RATIO, Math.exp(endpoint.signal().busy())));
            double traffic = contrast(endpoint ->
                    byRequests ? rps(endpoint) : Math.exp(endpoint.signal().under()));
            (phase % 2 == 0 ? off : on).add(load, traffic, poolLoad, worth);
        }
        boolean phaseEnds = elapsed >= length;
        if (phaseEnds) {
            phase++;
            elapsed = 0;
        }
        return on.samples < 2 ? OptionalDouble.empty() : conclude(mostUpkeep, noise, phaseEnds);
    }

    /** The answer errs high, by one standard error. */
    private OptionalDouble conclude(double mostUpkeep, double noise, boolean phaseEnds) {
        double change = on.traffic - off.traffic;
        double response = change > 0 ? (on.load - off.load) / change : 0;
        double fewness = Math.sqrt(1.0 / lowered.size() + 1.0 / others.size());
        double perRound = noise * fewness;
        double freedom = on.samples + off.samples - 2;
        if (byRequests && freedom >= ENOUGH_TO_TELL) {
            // Much of the noise may be in the traffic itself, which counted requests share.
            perRound = Math.min(perRound, 2 * Math.sqrt((on.squares + off.squares) / freedom));
        }
        // Where demand differed between the phases, unequal upkeep moves the groups apart by itself.
        double unequal = Math.min(mostUpkeep / 2, Upkeep.USUAL_SPREAD) * fewness * (on.lightness - off.lightness);
        double error =
                change > 0 ? Math.hypot(perRound * Math.sqrt(1 / on.samples + 1 / off.samples), unequal) / change : 1;
        double upkeep = (1 - constrainToRange(response - error, 0, MOST_RESPONSE)) / on.lightness;
        boolean follows = error < ROUGH && Demand.safeLoad(upkeep) < 1 / on.lightness;
        boolean known =
                phaseEnds && phase > 3 && (error < ROUGH || response + 2 * error < CLEARLY_NOT || phase > LAST_PHASE);
        return follows || known ? OptionalDouble.of(upkeep) : OptionalDouble.empty();
    }

    /** The log of the others' mean over that of the lowered. */
    private double contrast(ToDoubleFunction<EndpointLoop> figure) {
        return Math.log((Sample.of(others, figure).mean() + 1e-9)
                / (Sample.of(lowered, figure).mean() + 1e-9));
    }

    private Set<EndpointLoop> all() {
        return Sets.union(others, lowered);
    }

    private static double rps(EndpointLoop endpoint) {
        return endpoint.member.reading().figures().value(Figure.RPS);
    }

    private static boolean canTakePart(EndpointLoop endpoint) {
        return endpoint.signal().isMeasured()
                && endpoint.isWarm()
                && endpoint.signal().health() != Signal.Health.FAILING;
    }
}
