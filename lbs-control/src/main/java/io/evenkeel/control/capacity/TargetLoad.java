package io.evenkeel.control.capacity;

import org.jspecify.annotations.Nullable;

/**
 * The mean endpoint of a fleet whose busiest is at the target.
 *
 * @param rate its requests a second; NaN if they are not counted
 * @param load its load, of which {@code upkeep} is a part
 */
record TargetLoad(double rate, double load, double upkeep) {

    /** Under the weights that the fleet has. */
    static TargetLoad of(LoadProfile fleet, double upkeep, double target, @Nullable MeasuredLimit limit) {
        return of(fleet.rate(), fleet.greatestRate(), fleet.load(), fleet.busiest(), upkeep, target, limit);
    }

    static TargetLoad underRoundRobin(LoadProfile fleet, double upkeep, double target, @Nullable MeasuredLimit limit) {
        return of(fleet.rate(), fleet.rate(), fleet.roundRobinLoad(), fleet.roundRobinBusiest(), upkeep, target, limit);
    }

    /** The part of its load that is requests. */
    double work() {
        return load - upkeep;
    }

    private static TargetLoad of(
            double rate,
            double greatestRate,
            double load,
            double busiest,
            double anyUpkeep,
            double target,
            @Nullable MeasuredLimit limit) {
        double upkeep = Math.min(anyUpkeep, LoadProfile.MOST_UPKEEP * load);
        double headroom = (target - upkeep) / (busiest - upkeep);
        if (limit != null) {
            headroom = Math.min(headroom, target * limit.headroom(upkeep, busiest, greatestRate));
        }
        return new TargetLoad(rate * headroom, upkeep + (load - upkeep) * headroom, upkeep);
    }
}
