package io.evenkeel.control.capacity;

import io.evenkeel.api.CapacitySettings.Survive;
import io.evenkeel.control.capacity.EndpointSample.Condition;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * One shard's endpoints in the last round.
 *
 * @param models of the same endpoints as {@code seen}
 * @param failing whether many requests fail even at the better endpoints
 */
record Census(List<EndpointSample> seen, List<EndpointModel> models, boolean failing) {
    /** With more than this part of a fleet left out, the rest is no guide to what equal weights would do. */
    static final double MOST_LEFT_OUT = 0.1;

    int endpoints() {
        return seen.size();
    }

    int count(Condition condition) {
        int count = 0;
        for (EndpointSample endpoint : seen) {
            count += endpoint.condition() == condition ? 1 : 0;
        }
        return count;
    }

    int unavailable() {
        return count(Condition.SICK) + count(Condition.SILENT);
    }

    /** Why these endpoints' figures cannot be relied on just now. */
    Optional<String> obstacle() {
        int silent = count(Condition.SILENT);
        int sick = count(Condition.SICK);
        long measured = seen.stream()
                .filter(endpoint -> endpoint.condition() != Condition.SILENT)
                // A newcomer has had no time to report.
                .filter(endpoint -> !Double.isNaN(endpoint.load()) || endpoint.condition() == Condition.WARMING)
                .count();
        if (failing) {
            return Optional.of("many of its requests fail, so its load says little of what they cost");
        }
        if (silent > (1 - RequestSource.COVERAGE) * endpoints()) {
            return Optional.of(silent + " of its " + endpoints() + " endpoints are silent");
        }
        if (2 * sick > endpoints() || sick + silent == endpoints()) {
            return Optional.of(sick + " of its " + endpoints() + " endpoints are failing, stalling or suspect");
        }
        if (measured < RequestSource.COVERAGE * endpoints()) {
            return Optional.of(measured + " of its " + endpoints() + " endpoints give their CPU, GPU or utilization;"
                    + " have them report one of those, or find their limit with `evenkeel squeeze`");
        }
        return Optional.empty();
    }

    boolean isGuideToRoundRobin() {
        long leftOut = seen.stream()
                .filter(endpoint -> endpoint.condition() == Condition.SICK
                        || (endpoint.isUsable() && endpoint.share() < LoadProfile.LEAST_SHARE))
                .count();
        return endpoints() > 1 && leftOut <= MOST_LEFT_OUT * endpoints();
    }

    /** An endpoint's size is the part of the traffic that it carries. One that has yet to show that is taken to be the mean. */
    Sizing sizing(Survive survive, RequestSource source) {
        double[] sizes = new double[endpoints()];
        String[] zones = new String[endpoints()];
        int available = 0;
        for (int i = 0; i < endpoints(); i++) {
            EndpointModel model = models.get(i);
            if (seen.get(i).isAvailable()) {
                double size = source == RequestSource.ENDPOINTS ? model.rate() / model.fleetRate() : model.weight();
                sizes[available] = size > 0 ? size : 1;
                zones[available++] = seen.get(i).member().zone();
            }
        }
        return new Sizing(Arrays.copyOf(sizes, available), zones, survive);
    }
}
