package io.evenkeel.control.squeeze;

import io.evenkeel.control.membership.Member;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Watches the squeezed endpoint from one {@link Viewpoint}, against its own baseline and against the rest of its pool. What
 * the others suffer too, such as a slow database, is not held against it.
 *
 * <p>Latency is requests in flight over requests a second. That count is often one instant's, so a single measurement is
 * harm only if it is over twice the limit, and a step that comes near the limit is watched for longer.
 */
final class HarmDetector {
    /** A step's first measurement is partly of the step before. It is judged, and then left out of the step's figures. */
    private static final int LEAST_MEASUREMENTS = 3;

    private static final int MEASUREMENTS_IN_DOUBT = 6;
    private static final int MOST_MEASUREMENTS = 12;
    /** Enough to know a rate to about 5%. */
    private static final double ENOUGH_REQUESTS = 300;

    private static final double FULL = 0.95;
    private static final double NEARLY_FULL = 0.88;
    /** The part of the way to the limit of requests in flight from which a step is in doubt. */
    private static final double NEAR = 0.6;

    private static final double GROWING = 1.25;
    /** Fewer extra requests in flight than this are no queue. */
    private static final double SLACK = 2;
    /** Random arrivals put this many more in flight for an instant, well short of any limit. */
    private static final double BURST = 6;
    /** A latency is taken to be the pool's, as strongly as if this many requests in flight had shown that. */
    private static final double PRIOR = 5;

    private static final double OTHERS_SLOWED = 2;
    /** Of its usual share. */
    private static final double EJECTED = 0.5;

    // Failures are harm if they are beyond all three: chance in standard deviations, a count, and a fraction of the
    // requests.
    private static final double CHANCE = 4;
    private static final double STRAY_FAILURES = 2;
    private static final double NEGLIGIBLE_FAILURES = 0.001;

    /** The endpoint and the others, over the same time. */
    record Window(FigureSums own, FigureSums others) {
        static final Window NONE = new Window(FigureSums.NONE, FigureSums.NONE);

        Window plus(Window later) {
            return new Window(own.plus(later.own), others.plus(later.others));
        }

        double requests() {
            return own.requests() + others.requests();
        }

        double share() {
            return own.rps() / (own.rps() + others.rps());
        }
    }

    private final Viewpoint view;
    private final double slowdown;

    private @Nullable Window baseline;
    private Window whole = Window.NONE;
    private Window first = Window.NONE;
    private Window step = Window.NONE;
    private Window latest = Window.NONE;
    private int measurements;
    private long measuredAt;

    /** {@code slowdown} is the multiple of its usual latency that is harm. */
    HarmDetector(Viewpoint view, double slowdown, long now) {
        this.view = view;
        this.slowdown = slowdown;
        measuredAt = now;
    }

    Viewpoint view() {
        return view;
    }

    /** Takes a round, and returns whether it had anything new. */
    boolean measure(Member member, List<Member> pool, long now) {
        if (!view.sees(member) || !view.hasNews(member, pool)) {
            return false;
        }
        double seconds = (now - measuredAt) / 1e9;
        measuredAt = now;
        FigureSums own = FigureSums.of(view, member, seconds);
        FigureSums others = pool.stream()
                .filter(other -> !other.equals(member))
                .map(other -> FigureSums.of(view, other, seconds))
                .filter(other -> other.covers(own))
                .reduce(FigureSums.NONE, FigureSums::plus);
        latest = new Window(own, others);
        whole = whole.plus(latest);
        measurements++;
        first = measurements == 1 ? latest : first;
        step = measurements <= 2 ? latest : step.plus(latest);
        return true;
    }

    /** The first step that ends is the baseline. */
    void nextStep() {
        baseline = baseline == null ? step : baseline;
        measurements = 0;
    }

    Window step() {
        return step;
    }

    Window latest() {
        return latest;
    }

    Window whole() {
        return whole;
    }

    /** Null if this step has shown none so far. */
    @Nullable
    Sign sign() {
        if (measurements == 0) {
            return null;
        }
        if (fails(latest) || fails(step)) {
            return Sign.ERRORS;
        }
        if (latest.own.meanInflight() > 2 * mostInflight(latest) + BURST || (isComplete() && queue(step) > 1)) {
            return Sign.QUEUE;
        }
        return isComplete() && step.own.meanLoad() >= FULL ? Sign.LOAD : null;
    }

    /** Whether this step has been watched for long enough. */
    boolean isComplete() {
        if (measurements >= MOST_MEASUREMENTS) {
            return true;
        }
        boolean doubt = baseline == null || queue(step) > NEAR || queue(latest) > 1;
        return measurements >= (doubt ? MEASUREMENTS_IN_DOUBT : LEAST_MEASUREMENTS)
                && step.own.requests() >= ENOUGH_REQUESTS
                && !isQueueGrowing()
                && !haveOthersSlowed();
    }

    /** Whether this step shows that the limit is near. */
    boolean isStrained() {
        return step.own.meanLoad() > NEARLY_FULL || step.own.meanInflight() > GROWING * usualInflight(step) + SLACK;
    }

    /** After a step back: whether it is as it was. One that clients have ejected looks well, and has yet to show it. */
    boolean hasRecovered() {
        boolean ejected = baseline != null && latest.share() < EJECTED * baseline.share();
        return hasSeenEnough() && !ejected && !fails(latest) && !(queue(latest) > 1);
    }

    /** After a step back. It then needs the control law, which is held while a test runs. */
    boolean keepsFailing() {
        return measurements > LEAST_MEASUREMENTS && fails(latest);
    }

    boolean hasSeenEnough() {
        return measurements >= LEAST_MEASUREMENTS;
    }

    boolean haveOthersSlowed() {
        return othersSlowdown(step) > OTHERS_SLOWED;
    }

    /** How many of its requests have failed since the start, beyond those that would have anyway. */
    double excessFailures() {
        double excess = whole.own.failures() - usualFailureRate(whole) * whole.own.requests();
        return excess > 0 ? excess : 0;
    }

    private boolean fails(Window window) {
        double expected = usualFailureRate(window) * window.own.requests();
        double excess = window.own.failures() - expected;
        return baseline != null
                && excess > CHANCE * Math.sqrt(expected) + STRAY_FAILURES
                && excess > NEGLIGIBLE_FAILURES * window.own.requests();
    }

    private double usualFailureRate(Window window) {
        double own = (baseline == null ? whole : baseline).own.failureRate();
        return Math.max(own, Math.max(window.others.failureRate(), whole.others.failureRate()));
    }

    /** Its requests in flight over the most that are harmless. */
    private double queue(Window window) {
        return window.own.meanInflight() / mostInflight(window);
    }

    private double mostInflight(Window window) {
        return slowdown * usualInflight(window) + SLACK;
    }

    /** Just past its limit, a server with many requests in flight is slow to build a queue. Another step would add to it. */
    private boolean isQueueGrowing() {
        double before = Math.max(1, first.own.inflight() / usualInflight(first));
        return latest.own.inflight() > GROWING * before * usualInflight(latest) + SLACK;
    }

    /** What it would have in flight at this rate, were it as quick as in the baseline. */
    private double usualInflight(Window window) {
        if (baseline == null) {
            return Double.NaN;
        }
        // One that has stopped answering has a rate of nothing, and is still sent as much as before.
        double rps = Math.max(window.own.meanRps(), baseline.own.meanRps());
        return rps * latency(baseline.own) * Math.max(1, othersSlowdown(window));
    }

    private double othersSlowdown(Window window) {
        return baseline == null ? 1 : latency(window.others) / latency(baseline.others);
    }

    private double latency(FigureSums sums) {
        return (sums.inflight() + PRIOR) / (sums.rps() + PRIOR / poolLatency());
    }

    private double poolLatency() {
        Window usual = baseline == null ? whole : baseline;
        FigureSums pool = usual.others.rps() > 0 ? usual.others : usual.own;
        return Math.max(1, pool.inflight()) / pool.rps();
    }
}
