package io.evenkeel.control.squeeze;

import io.evenkeel.control.statistics.Sample;
import java.util.ArrayList;
import java.util.List;

/** Notices when an endpoint's traffic stops following its weight. Both are logarithms, so a follower gains what its weight does. */
final class Plateau {
    /** One whole step. */
    private static final double LEAST_RISE = 0.04;
    /** Clients that ignore a raised weight, or have it in a subset, leave it only a part of the rise. */
    private static final double LEAST_FOLLOWED = 0.25;
    /** In standard deviations. */
    private static final double CHANCE = 4;

    /** The noise counts double when it is known from only this many measurements. */
    private static final double FEW = 12;

    private record Level(double given, double taken, int measurements) {}

    private final List<Level> levels = new ArrayList<>();
    private final List<Double> wobbles = new ArrayList<>();
    private double last = Double.NaN;

    /** Takes each measurement of the traffic, to learn how much those differ by chance. */
    void measured(double traffic) {
        double taken = Math.log(traffic);
        if (Double.isFinite(taken - last)) {
            wobbles.add((taken - last) / Math.sqrt(2));
        }
        last = taken;
    }

    /** Takes a step that has ended, and returns whether it gained far too little on some earlier one. */
    boolean isReached(double share, double traffic, int measurements) {
        Level now = new Level(Math.log(share), Math.log(traffic), measurements);
        double noise = Sample.of(wobbles, wobble -> wobble).deviation() * (1 + FEW / wobbles.size());
        boolean flat = levels.stream().anyMatch(earlier -> {
            double rise = now.given - earlier.given;
            double shortfall = rise - (now.taken - earlier.taken);
            return rise >= LEAST_RISE
                    && shortfall > (1 - LEAST_FOLLOWED) * rise
                    && shortfall > CHANCE * noise * Math.sqrt(1.0 / now.measurements + 1.0 / earlier.measurements);
        });
        levels.add(now);
        return flat;
    }

    /** For a new climb. */
    void restart() {
        levels.clear();
    }
}
