package io.evenkeel.control.capacity;

import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** Sums up a service's shards. None can take another's traffic, so the service is full as soon as one of them is. */
record ShardSum(List<CapacityStatus> shards) {

    /** Its demand is left to the caller, since shards need not peak together. */
    CapacityStatus.Builder status() {
        CapacityStatus.Builder sum = CapacityStatus.newBuilder()
                .addAllShards(shards)
                .setEndpoints(
                        shards.stream().mapToInt(CapacityStatus::getEndpoints).sum())
                .setEndpointsUnavailable(shards.stream()
                        .mapToInt(CapacityStatus::getEndpointsUnavailable)
                        .sum());
        // Nothing can be learned of a shard that nobody calls, and it must not hide the others. It keeps its size.
        List<CapacityStatus> used = shards.stream()
                .filter(shard -> !shard.hasPeakRps() || shard.getPeakRps() > 0)
                .toList();
        if (used.isEmpty()) {
            return sum.setReason(shards.get(0).getReason());
        }
        int unused = sum.getEndpoints() - (int) total(used, CapacityStatus::getEndpoints);
        used.stream()
                .filter(CapacityStatus::hasReason)
                .min(Comparator.comparing(CapacityStatus::hasEndpointsNeeded))
                .ifPresent(shard -> sum.setReason(
                        shard.hasEndpointsNeeded() || shard.getShard().isEmpty()
                                ? shard.getReason()
                                : "in the shard " + shard.getShard() + ", " + shard.getReason()));
        if (used.stream().anyMatch(CapacityStatus::hasMachinesSaved)) {
            sum.setMachinesSaved(total(used, CapacityStatus::getMachinesSaved));
        }
        if (used.stream().allMatch(CapacityStatus::hasEndpointsNeeded)) {
            sum.setEndpointsNeeded(unused + (int) total(used, CapacityStatus::getEndpointsNeeded))
                    .setEndpointsNeededNow(unused + (int) total(used, CapacityStatus::getEndpointsNeededNow))
                    .setEndpointsSpare(sum.getEndpoints() - sum.getEndpointsNeeded())
                    .setSurvivesPeak(used.stream().allMatch(CapacityStatus::getSurvivesPeak))
                    .setImbalance(-least(used, CapacityStatus::hasImbalance, shard -> -shard.getImbalance()))
                    .setSafeTarget(least(used, CapacityStatus::hasSafeTarget, CapacityStatus::getSafeTarget));
            CapacityPlan.ifKnown(
                    least(used, CapacityStatus::hasRoundRobinSafeTarget, CapacityStatus::getRoundRobinSafeTarget),
                    sum::setRoundRobinSafeTarget);
        }
        if (used.stream().allMatch(CapacityStatus::hasCapacityRps)) {
            double peaks = total(used, CapacityStatus::getPeakRps);
            sum.setCapacityRps(peaks * least(used, any -> true, shard -> shard.getCapacityRps() / shard.getPeakRps()))
                    .setSurvivingRps(
                            peaks * least(used, any -> true, shard -> shard.getSurvivingRps() / shard.getPeakRps()));
        }
        return sum;
    }

    private static double total(List<CapacityStatus> some, ToDoubleFunction<CapacityStatus> figure) {
        return some.stream().mapToDouble(figure).sum();
    }

    private static double least(
            List<CapacityStatus> some, Predicate<CapacityStatus> known, ToDoubleFunction<CapacityStatus> figure) {
        return some.stream().filter(known).mapToDouble(figure).min().orElse(Double.NaN);
    }
}
