package io.evenkeel.control.capacity;

import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.control.capacity.EndpointSample.Condition;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;

/** Turns what is known of one shard into figures, or into the reason why there are none. */
record CapacityPlan(ShardModel model, Census census, CapacitySettings settings, RequestSource source) {
    /** An answer is given once the doubt about upkeep moves it by less than this factor. */
    private static final double PRECISION = 1.08;

    /** Where only clients count requests, upkeep beyond this is taken for the traffic of clients that do not report. */
    private static final double MOST_UPKEEP_BY_CLIENTS = 0.1;

    /** Without counts, a mean load of this part of the target leaves too little to extrapolate for upkeep to matter. */
    private static final double NEAR_TARGET = 0.85;

    private static final String NOT_COUNTED =
            "nothing counts its requests; have its endpoints report rps, or its clients send load reports";

    private static final String TOO_EARLY = "its endpoints are warming, or have only begun to report";

    static void ifKnown(double figure, DoubleConsumer setter) {
        if (Double.isFinite(figure)) {
            setter.accept(figure);
        }
    }

    /** Whether the fleet is at or beyond the target, or the answer hardly depends on what is still in doubt. */
    boolean isCertain() {
        LoadProfile profile = model.profile();
        if (profile == null) {
            return false;
        }
        if (model.limit() != null || profile.busiest() >= settings.target()) {
            return true;
        }
        if (!isCounted()) {
            return profile.busiest() >= NEAR_TARGET * settings.target();
        }
        return ceiling(profile, model.upkeep.most()).rate()
                < PRECISION * ceiling(profile, model.upkeep.least()).rate();
    }

    CapacityStatus.Builder status(long now) {
        CapacityStatus.Builder status = CapacityStatus.newBuilder()
                .setEndpoints(census.endpoints())
                .setEndpointsUnavailable(census.unavailable());
        Optional.ofNullable(model.limit()).ifPresent(limit -> status.setLimit(limit.status(now)));
        if (census.count(Condition.SILENT) <= (1 - RequestSource.COVERAGE) * census.endpoints()) {
            ifKnown(model.requests.level(), status::setDemandRps);
            ifKnown(model.requests.peak(), status::setPeakRps);
        }
        Optional<String> obstacle = census.obstacle();
        if (obstacle.isPresent()) {
            return status.setReason(obstacle.get());
        }
        LoadProfile profile = model.profile();
        if (profile == null) {
            if ((isCounted() ? model.requests : model.work).peak() == 0) {
                return status.setReason("it has had no traffic");
            }
            return status.setReason(
                    model.limit() == null ? TOO_EARLY : "its squeeze test has only just ended; ask again in a minute");
        }
        TargetLoad ceiling = cautious(profile);
        if (!(ceiling.work() > 0)) {
            return status.setReason("its endpoints' upkeep alone is above the target; raise capacity.target");
        }
        double peak = inEndpoints(ceiling, model.requests.peak(), model.work.peak());
        if (Double.isNaN(peak)) {
            return status.setReason(TOO_EARLY);
        }
        return fill(status, profile, ceiling, peak);
    }

    /** {@code peak} is in mean endpoints. */
    private CapacityStatus.Builder fill(
            CapacityStatus.Builder status, LoadProfile profile, TargetLoad ceiling, double peak) {
        Sizing sizing = census.sizing(settings.survive(), source);
        int needed = sizing.needed(peak);
        double kept = sizing.kept(needed);
        TargetLoad roundRobin = TargetLoad.underRoundRobin(profile, ceiling.upkeep(), settings.target(), model.limit());
        boolean compared = census.isGuideToRoundRobin() && roundRobin.work() > 0;
        if (compared) {
            // Equal weights need more endpoints because they are less level, and because slow ones then do more of the
            // work.
            double waste = (profile.roundRobinLoad() - roundRobin.upkeep()) / (profile.load() - ceiling.upkeep());
            ifKnown(peak / kept * (waste * ceiling.work() / roundRobin.work() - 1), status::setMachinesSaved);
        }
        status.setSurvive(StatusProtos.word(sizing.survive()));
        if (!model.isKnown()) {
            return status.setReason(
                    isCounted()
                            ? "its demand has not varied enough to tell upkeep from the cost of requests; wait for it"
                                    + " to, or run `evenkeel squeeze`"
                            : "its load is far from the target and has not varied, and " + NOT_COUNTED);
        }
        double level = inEndpoints(ceiling, model.requests.level(), model.work.level());
        status.setEndpointsNeeded(needed + census.unavailable())
                .setEndpointsNeededNow(sizing.needed(level) + census.unavailable())
                .setEndpointsSpare(census.endpoints() - status.getEndpointsNeeded())
                .setSurvivesPeak(status.getEndpointsSpare() >= 0)
                .setSafeTarget(ceiling.upkeep() + kept * ceiling.work())
                .setImbalance(settings.target()
                        / TargetLoad.of(profile, ceiling.upkeep(), settings.target(), null)
                                .load());
        if (compared) {
            status.setRoundRobinSafeTarget(roundRobin.upkeep() + kept * roundRobin.work());
        }
        if (!isCounted()) {
            return status.setReason(NOT_COUNTED);
        }
        if (model.upkeep.estimate().isKnown()) {
            status.setUpkeep(Math.max(0, model.upkeep.estimate().value()));
        }
        return status.setCapacityRps(ceiling.rate() * (census.endpoints() - census.unavailable()))
                .setSurvivingRps(ceiling.rate() * sizing.surviving());
    }

    /**
     * A demand in mean endpoints at their ceiling. Requests are the better measure, since they outlast a change of their
     * cost. Load is the check on them where some may have gone uncounted.
     */
    private double inEndpoints(TargetLoad ceiling, double rps, double load) {
        double upkeep = Math.min(ceiling.upkeep(), source == RequestSource.CLIENTS ? MOST_UPKEEP_BY_CLIENTS : 1);
        double byLoad = Math.max(0, load - census.endpoints() * upkeep) / (ceiling.load() - upkeep);
        if (!isCounted()) {
            return byLoad;
        }
        boolean doubted = source == RequestSource.CLIENTS || model.requests.missedPeakOf(model.work);
        return doubted && byLoad > rps / ceiling.rate() ? byLoad : rps / ceiling.rate();
    }

    /** At whichever end of the doubt about upkeep the fleet holds less. Without counts, all load is taken for requests. */
    private TargetLoad cautious(LoadProfile profile) {
        return !isCounted()
                ? ceiling(profile, 0)
                : Stream.of(ceiling(profile, model.upkeep.least()), ceiling(profile, model.upkeep.most()))
                        .min(Comparator.comparingDouble(TargetLoad::rate))
                        .orElseThrow();
    }

    private TargetLoad ceiling(LoadProfile profile, double upkeep) {
        return TargetLoad.of(profile, upkeep, settings.target(), model.limit());
    }

    private boolean isCounted() {
        LoadProfile profile = model.profile();
        return source != RequestSource.NONE && (profile == null || !Double.isNaN(profile.rate()));
    }
}
