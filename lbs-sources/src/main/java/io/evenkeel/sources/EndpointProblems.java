package io.evenkeel.sources;

import io.evenkeel.api.Address;
import io.evenkeel.api.SourceStatus;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Why a source has no load from some of a service's endpoints. A fleet's endpoints tend to share their trouble, so one of them
 * speaks for all. Safe for many threads.
 */
public final class EndpointProblems {
    /** Each is a clause. */
    public record EndpointProblem(String cause, String remedy) {}

    private final String origin;
    private final NavigableMap<Address, EndpointProblem> problems = new TreeMap<>();

    public EndpointProblems(String origin) {
        this.origin = origin;
    }

    public synchronized void raise(Address endpoint, EndpointProblem problem) {
        problems.put(endpoint, problem);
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
