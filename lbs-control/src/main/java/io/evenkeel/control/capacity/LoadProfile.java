package io.evenkeel.control.capacity;

import io.evenkeel.control.checkpoint.LearnedCapacity;
import java.util.List;
import java.util.Optional;

/**
 * A fleet at one level of demand. With its upkeep, that gives its loads at any other: each is a line from the upkeep through the
 * figure here. A load that cannot be estimated is NaN.
 *
 * @param rate the mean endpoint's requests a second; NaN if they are not counted
 * @param greatestRate that of the endpoint with the most
 * @param load the mean load
 * @param busiest on the line of the endpoint that would reach the target first
 * @param roundRobinLoad the mean under equal weights; {@code roundRobinBusiest} likewise
 */
record LoadProfile(
        double rate,
        double greatestRate,
        double load,
        double busiest,
        double roundRobinLoad,
        double roundRobinBusiest) {

    /** Of a load, at most this part is taken for upkeep, which keeps every line from being flat. */
    static final double MOST_UPKEEP = 0.9;

    /** An endpoint with less than this part of an equal share shows mostly its upkeep, and is no guide to round robin. */
    static final double LEAST_SHARE = 0.1;

    /** Empty if they have no traffic. */
    static Optional<LoadProfile> of(
            List<EndpointModel> models, Estimate fleetUpkeep, double target, boolean counted, boolean levelled) {
        Mean level = new Mean();
        models.forEach(model -> level.add(model.fleetRate()));
        Mean rates = new Mean();
        Loads actual = new Loads(target);
        Loads equal = new Loads(target);
        for (EndpointModel model : models) {
            if (model.fleetRate() > 0) {
                // A newcomer's means are of fewer rounds, and so of another level of demand.
                double scale = level.value() / model.fleetRate();
                double upkeep = model.upkeep(fleetUpkeep);
                double work = (model.load() - upkeep) * scale;
                rates.add(model.rate() * scale);
                actual.add(upkeep, work);
                if (model.share() >= LEAST_SHARE) {
                    equal.add(upkeep, work / model.share());
                }
            }
        }
        if (!(actual.loads.value() > 0 && rates.value() > 0)) {
            return Optional.empty();
        }
        return Optional.of(new LoadProfile(
                counted ? rates.value() : Double.NaN,
                counted ? rates.max() : Double.NaN,
                actual.loads.value(),
                // Weights that follow load make up for upkeep as it goes, so then the present spread is what remains.
                levelled ? Math.min(actual.busiest(), actual.loads.max()) : actual.busiest(),
                equal.loads.value(),
                equal.busiest()));
    }

    static LoadProfile of(LearnedCapacity.Profile state) {
        return new LoadProfile(
                state.getRate(),
                state.getGreatestRate(),
                state.getLoad(),
                state.getBusiest(),
                state.getRoundRobinLoad(),
                state.getRoundRobinBusiest());
    }

    /** The same fleet, were each request to cost this many times as much. */
    LoadProfile costlier(double factor) {
        return new LoadProfile(rate / factor, greatestRate / factor, load, busiest, roundRobinLoad, roundRobinBusiest);
    }

    LoadProfile withBusiest(double other) {
        return new LoadProfile(rate, greatestRate, load, other, roundRobinLoad, roundRobinBusiest);
    }

    LoadProfile atLeastAsLevelAs(LoadProfile other, double upkeep) {
        double base = Math.min(upkeep, MOST_UPKEEP * Math.min(load, other.load));
        return withBusiest(Math.min(busiest, base + (load - base) * (other.busiest - base) / (other.load - base)));
    }

    LearnedCapacity.Profile snapshot() {
        return LearnedCapacity.Profile.newBuilder()
                .setRate(rate)
                .setGreatestRate(greatestRate)
                .setLoad(load)
                .setBusiest(busiest)
                .setRoundRobinLoad(roundRobinLoad)
                .setRoundRobinBusiest(roundRobinBusiest)
                .build();
    }

    /** The endpoints' loads under one division of the traffic. */
    private static final class Loads {
        final Mean loads = new Mean();
        private final Mean upkeeps = new Mean();

        /** How much of its room below the target each one's requests take. */
        private final Mean fullness = new Mean();

        private final double target;

        Loads(double target) {
            this.target = target;
        }

        void add(double upkeep, double work) {
            loads.add(upkeep + work);
            upkeeps.add(upkeep);
            fullness.add(work / Math.max(target - upkeep, (1 - MOST_UPKEEP) * target));
        }

        /** The load of an endpoint with the mean upkeep that would reach the target as soon as any does. */
        double busiest() {
            return Math.max(loads.value(), upkeeps.value() + fullness.max() * (target - upkeeps.value()));
        }
    }
}
