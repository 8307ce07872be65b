package io.evenkeel.sources;

import io.evenkeel.api.Address;
import io.evenkeel.api.SourceStatus;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Why a source has no load from some of a service's endpoints. A fleet's endpoints tend to share their trouble, so one of them
 * speaks for all, in the log and in status. Safe for many threads.
 */
public final class EndpointProblems {
    private static final Logger LOG = LoggerFactory.getLogger(EndpointProblems.class);
    private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(10);

    /** Each is a clause. */
    public record EndpointProblem(String cause, String remedy) {}

    private final String service;
    private final String origin;
    private final LongSupplier clock;
    private final NavigableMap<Address, EndpointProblem> problems = new TreeMap<>();
    private @Nullable Long warnedAt;

    public EndpointProblems(String service, String origin, LongSupplier clock) {
        this.service = service;
        this.origin = origin;
        this.clock = clock;
    }

    public synchronized void raise(Address endpoint, EndpointProblem problem) {
        problems.put(endpoint, problem);
        long now = clock.getAsLong();
        if (warnedAt == null || now - warnedAt >= BETWEEN_WARNINGS.toNanos()) {
            warnedAt = now;
            LOG.warn(
                    "{}: no load from {} by {}, so it keeps its weight: {}; {}",
                    service,
                    endpoint,
                    origin,
                    problem.cause(),
                    problem.remedy());
        }
    }

    public synchronized void clear(Address endpoint) {
        problems.remove(endpoint);
    }

    /** {@code work} says what the source reads, or is empty. */
    public synchronized SourceStatus status(String work, int endpoints) {
        Map.Entry<Address, EndpointProblem> first = problems.firstEntry();
        if (first == null) {
            return new SourceStatus(origin, work, "");
        }
        String who = problems.size() == 1
                ? first.getKey().toString()
                : problems.size() + " of " + endpoints + " endpoints, such as " + first.getKey();
        return new SourceStatus(
                origin,
                (work.isEmpty() ? "" : work + "; ") + "no load from " + who + ": "
                        + first.getValue().cause(),
                first.getValue().remedy());
    }
}
