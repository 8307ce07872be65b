package io.evenkeel.control.capacity;

import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.time.Duration;

/**
 * The most that one endpoint was found to bear. Either figure may be NaN. It caps every plan until another replaces it: were it
 * to lapse, load alone might promise far more, and an autoscaler would act on that.
 *
 * @param at when it was found, in monotonic nanoseconds
 */
record MeasuredLimit(String address, double rps, double load, long at) {
    private static final Duration FULL_SCALE_FOR = Duration.ofDays(30);

    /** A limit at a lower load than this is set by something else, such as a pool of threads. */
    private static final double FULL = 0.8;

    static MeasuredLimit of(LearnedCapacity.Limit state, long takenAt) {
        return new MeasuredLimit(
                state.getAddress(), state.getRps(), state.getLoad(), takenAt - state.getAge() * 1_000_000);
    }

    /** Whether it stands for a full load. Nothing else would show that requests have become costlier, so an old one does not. */
    boolean isFullScale(long now) {
        return Double.isNaN(load) && now - at <= FULL_SCALE_FOR.toNanos();
    }

    /**
     * How many times its demand a fleet takes until an endpoint reaches this limit; infinite if the limit does not say. A limit
     * of load grows with a machine's speed. Any other is taken to be the same number of requests on every machine.
     */
    double headroom(double upkeep, double busiest, double greatestRate) {
        double byRequests = rps / greatestRate;
        double byLoad = load > upkeep ? (load - upkeep) / (busiest - upkeep) : Double.NaN;
        double headroom = load >= FULL || Double.isNaN(byRequests) ? byLoad : byRequests;
        return headroom > 0 ? headroom : Double.POSITIVE_INFINITY;
    }

    LearnedCapacity.Limit snapshot(long now) {
        return LearnedCapacity.Limit.newBuilder()
                .setAddress(address)
                .setRps(rps)
                .setLoad(load)
                .setAge(Duration.ofNanos(now - at).toMillis())
                .build();
    }

    CapacityStatus.Limit status(long now) {
        CapacityStatus.Limit.Builder status = CapacityStatus.Limit.newBuilder()
                .setAddress(address)
                .setAgeSeconds(Duration.ofNanos(now - at).toSeconds());
        CapacityPlan.ifKnown(rps, status::setRps);
        CapacityPlan.ifKnown(load, status::setLoad);
        return status.build();
    }
}
