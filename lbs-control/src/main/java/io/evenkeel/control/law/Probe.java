package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Sample;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;

/**
 * Measures how much of a light pool's load follows its weights. Load alone cannot tell machines that differ in speed from
 * machines that differ in upkeep; a small change of weights can.
 *
 * <p>Half of the endpoints are raised by a tenth and half lowered, in phases that alternate with no change and grow longer,
 * to allow for slow feedback. The halves are matched by load and compared with each other, so a change of demand mostly cancels.
 */
final class Probe {
    private static final double AMPLITUDE = 0.1;
    private static final double MAX_AMPLITUDE = 0.5;

    /** Lengths are in reports from each endpoint. After the first phase, the start of each passes unmeasured. */
    private static final int FIRST_PHASE = 4;

    private static final int LONGEST_PHASE = 20;

    /** The standard error of an answer that will do. Unless it shows the present load to be safe, it takes two cycles. */
    private static final double ROUGH = 0.2;

    private static final double MOST_RESPONSE = 0.99;
    private static final double CLEARLY_NOT = 0.4;
    private static final int ENOUGH_TO_TELL = 6;
    private static final int LAST_PHASE = 15;

    /** So that one wrong reporter cannot speak for its half. */
    private static final double MAX_RATIO = 5;

    /** Weighted means: of the differences between the halves, and of the inverse of the pool's load. */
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

    /** 1 for those that are raised, and -1 for those that are lowered. */
    private final Map<EndpointLoop, Integer> signs = new LinkedHashMap<>();

    private final Contrast off = new Contrast();
    private final Contrast on = new Contrast();

    /** Counted requests show what a change of weights really did, however late or blunted. */
    private final boolean byRequests;

    private int phase;
    private double elapsed;

    Probe(List<EndpointLoop> endpoints) {
        endpoints.stream()
                .filter(Probe::canTakePart)
                .sorted(Comparator.comparingDouble(
                        endpoint -> -endpoint.signal().busy()))
                // Down, up, up, down: neither half is the busier.
                .forEach(endpoint -> signs.put(endpoint, (signs.size() + 1) % 4 < 2 ? -1 : 1));
        byRequests = signs.keySet().stream().allMatch(endpoint -> rps(endpoint) > 0);
    }

    /** Whether its halves are still those that it began with, and most of the pool. */
    boolean isIntact(List<EndpointLoop> endpoints) {
        List<EndpointLoop> able = endpoints.stream().filter(Probe::canTakePart).toList();
        long present = able.stream().filter(signs::containsKey).count();
        return signs.size() >= 2 && present > 0.98 * signs.size() && present > 0.6 * able.size();
    }

    /** What it adds to the log of an endpoint's weight. A law that has only a share of a blend must push harder. */
    double offset(EndpointLoop endpoint, double share) {
        return phase % 2 == 0 ? 0 : signs.getOrDefault(endpoint, 0) * Math.min(MAX_AMPLITUDE, AMPLITUDE / share);
    }

    /** Takes a round's signals, and returns the pool's upkeep once that is known. {@code mostUpkeep} is what it could be. */
    OptionalDouble observe(double poolLoad, double mostUpkeep, double noise) {
        double worth = (double) signs.keySet().stream()
                        .filter(endpoint -> endpoint.signal().isFresh())
                        .count()
                / signs.size();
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
        double perRound = 2 * noise / Math.sqrt(signs.size());
        double freedom = on.samples + off.samples - 2;
        if (byRequests && freedom >= ENOUGH_TO_TELL) {
            // Much of the noise may be in the traffic itself, which counted requests share.
            perRound = Math.min(perRound, 2 * Math.sqrt((on.squares + off.squares) / freedom));
        }
        // Where demand differed between the phases, unequal upkeep moves the halves apart by itself.
        double unequal = Math.min(mostUpkeep, 2 * Upkeep.USUAL_SPREAD)
                / Math.sqrt(signs.size())
                * (on.lightness - off.lightness);
        double error =
                change > 0 ? Math.hypot(perRound * Math.sqrt(1 / on.samples + 1 / off.samples), unequal) / change : 1;
        double upkeep = (1 - constrainToRange(response - error, 0, MOST_RESPONSE)) / on.lightness;
        boolean follows = error < ROUGH && Demand.safeLoad(upkeep) < 1 / on.lightness;
        boolean known =
                phaseEnds && phase > 3 && (error < ROUGH || response + 2 * error < CLEARLY_NOT || phase > LAST_PHASE);
        return follows || known ? OptionalDouble.of(upkeep) : OptionalDouble.empty();
    }

    /** The log of the ratio between the halves' means. */
    private double contrast(ToDoubleFunction<EndpointLoop> figure) {
        IntToDoubleFunction mean = sign -> Sample.of(
                        signs.keySet(),
                        endpoint ->
                                signs.getOrDefault(endpoint, 0) == sign ? figure.applyAsDouble(endpoint) : Double.NaN)
                .mean();
        return Math.log((mean.applyAsDouble(1) + 1e-9) / (mean.applyAsDouble(-1) + 1e-9));
    }

    private static double rps(EndpointLoop endpoint) {
        return endpoint.member.reading().figures().rps();
    }

    private static boolean canTakePart(EndpointLoop endpoint) {
        return endpoint.signal().isMeasured()
                && endpoint.isWarm()
                && endpoint.signal().health() != Signal.Health.FAILING;
    }
}
