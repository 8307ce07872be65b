package io.evenkeel.control.squeeze;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import java.util.Set;

/**
 * Measurements added up, over endpoints or over time. A figure that any of them lacks is NaN, and so is never a sign.
 *
 * @param count how many there are
 */
record FigureSums(int count, double rps, double inflight, double load, double requests, double failures) {
    static final FigureSums NONE = new FigureSums(0, 0, 0, 0, 0, 0);

    private static final Set<Metric> EVERY_METRIC = Set.of(Metric.values());

    /** One measurement, which covers this many seconds. The load is the endpoint's own, even if only clients count its requests. */
    static FigureSums of(Viewpoint view, Member member, double seconds) {
        Load figures = view.figures(member);
        double rps = figures.value(Figure.RPS);
        return new FigureSums(
                1,
                rps,
                figures.value(Figure.INFLIGHT),
                load(Viewpoint.ENDPOINTS.figures(member)),
                rps * seconds,
                rps * seconds * view.failureRate(member));
    }

    /** The greatest fraction, whether or not the service is levelled by it. */
    static double load(Load figures) {
        return figures.greatestFraction(EVERY_METRIC);
    }

    FigureSums plus(FigureSums other) {
        return new FigureSums(
                count + other.count,
                rps + other.rps,
                inflight + other.inflight,
                load + other.load,
                requests + other.requests,
                failures + other.failures);
    }

    /** Whether it has every figure that the other has. */
    boolean covers(FigureSums other) {
        return !Double.isNaN(rps)
                && (!Double.isNaN(inflight) || Double.isNaN(other.inflight))
                && (!Double.isNaN(failures) || Double.isNaN(other.failures));
    }

    double failureRate() {
        return requests > 0 ? failures / requests : 0;
    }

    double meanRps() {
        return rps / count;
    }

    /** The mean rate of the requests that did not fail. */
    double served() {
        return failureRate() > 0 ? meanRps() * (1 - failureRate()) : meanRps();
    }

    double meanInflight() {
        return inflight / count;
    }

    double meanLoad() {
        return load / count;
    }

    /** In seconds, by Little's law. */
    double latency() {
        return inflight / rps;
    }
}
