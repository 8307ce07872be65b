package io.evenkeel.api;

import org.jspecify.annotations.Nullable;

/**
 * The figures of one report. Any may be missing; those present are finite and not negative.
 *
 * @param cpu a fraction of what the endpoint may use, which can exceed 1; so are {@code gpu} and {@code utilization}
 * @param inflight the mean number of requests in flight since the last report
 * @param rps all requests per second
 * @param eps failed requests per second
 */
public record Load(
        @Nullable Double cpu,
        @Nullable Double gpu,
        @Nullable Double utilization,
        @Nullable Double inflight,
        @Nullable Double rps,
        @Nullable Double eps) {

    /** What a heartbeat carries. */
    public static final Load NONE = new Load(null, null, null, null, null, null);

    /** Far above any real figure, and low enough that sums over a fleet cannot overflow. */
    public static final double MAX_FIGURE = 1e12;

    public Load {
        check("cpu", cpu);
        check("gpu", gpu);
        check("utilization", utilization);
        check("inflight", inflight);
        check("rps", rps);
        check("eps", eps);
    }

    public boolean isEmpty() {
        return equals(NONE);
    }

    public @Nullable Double get(Metric metric) {
        return switch (metric) {
            case CPU -> cpu;
            case INFLIGHT -> inflight;
            case GPU -> gpu;
            case UTILIZATION -> utilization;
        };
    }

    private static void check(String field, @Nullable Double figure) {
        if (figure != null && !(figure >= 0 && figure <= MAX_FIGURE)) {
            throw new InvalidValueException(field, figure, "a number from 0 to 1e12");
        }
    }
}
