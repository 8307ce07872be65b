package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.statistics.Sample;
import java.util.Comparator;
import java.util.List;

/**
 * The endpoints of a pool that the others are compared with in one round. Those that are warming, failing or suspect would
 * give all the rest an error, so they count only where there is nobody better.
 */
final class ReferenceGroup {
    /** Loads within this many noise widths of each other are alike. */
    private static final double ALIKE = 3;

    /** How well an endpoint's load speaks for its pool, from best to worst. */
    enum Grade {
        FREE,
        /** It is well, but a bound keeps it from the pool's load. */
        BOUNDED,
        /** It is failing or queueing, or it is the warmest of a pool that is all in slow start. */
        UNSOUND,
        /** It is a suspect, or slow start holds it back. */
        HELD_BACK
    }

    private final List<EndpointLoop> well;
    private final List<EndpointLoop> best;

    /** {@code measured} is not empty. */
    ReferenceGroup(List<EndpointLoop> measured) {
        Grade top = measured.stream()
                .map(EndpointLoop::grade)
                .min(Comparator.naturalOrder())
                .orElseThrow();
        well = atLeast(top == Grade.FREE ? Grade.BOUNDED : top, measured);
        best = atLeast(top, well);
    }

    double meanWeight() {
        return EndpointLoop.meanWeight(well);
    }

    /** Over the baseline's. A wrong reporter counts as no more than three times the median, unless a quarter are as busy. */
    double meanLoad() {
        Sample loads = Sample.of(well, endpoint -> Math.exp(endpoint.signal().busy()));
        return loads.winsorizedMean(Math.max(2 * loads.median(), loads.quantile(0.75)));
    }

    /** The load that they will have once they are level and no longer carry the traffic of others, over the baseline's. */
    double loadOnceLevel() {
        double shares = 0;
        double capacity = 0;
        for (EndpointLoop endpoint : well) {
            shares += Math.exp(endpoint.signal().under());
            capacity += Math.exp(endpoint.signal().under() - endpoint.signal().busy());
        }
        return Math.min(shares, well.size()) / capacity;
    }

    /**
     * The mean of the loads around the median. But where the pool has split, those that are as they were are the standard. If
     * the others fell, a quarter is enough, since most of a pool falling sick must not make the rest look slow.
     */
    double setPoint(LoadRegime regime, double previous, double noise) {
        Sample loads = Sample.of(best, endpoint -> endpoint.expectedLoad(regime));
        double median = loads.median();
        Sample central = loads.near(median, ALIKE * noise);
        if (central.size() == 0 || Math.abs(median - previous) > 2 * ALIKE * noise) {
            Sample unchanged = loads.near(previous, ALIKE * noise);
            if ((median < previous ? 4 : 2) * unchanged.size() >= loads.size()) {
                return unchanged.mean();
            }
        }
        return central.size() > 0 ? central.mean() : median;
    }

    /** How far the weights' scale has moved from that of the proofs, if over two thirds of them agree that it has. */
    double drift() {
        Sample gains = Sample.of(atLeast(Grade.BOUNDED, well), endpoint -> endpoint.weight() - endpoint.proven());
        return gains.size() == 0 ? 0 : constrainToRange(0, gains.quantile(0.34), gains.quantile(0.66));
    }

    private static List<EndpointLoop> atLeast(Grade grade, List<EndpointLoop> endpoints) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.grade().compareTo(grade) <= 0)
                .toList();
    }
}
