package io.evenkeel.db;

import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The names of a folder whose present value cannot be read, as its watch has told. Not thread-safe. */
public final class UnreadableValues {
    private final Map<String, UnreadableValueException> problems = new HashMap<>();
    private String identity = "";

    public void apply(Changes<?> changes) {
        if (!changes.identity().equals(identity)) {
            identity = changes.identity();
            problems.clear();
        }
        changes.names().forEach(problems::remove);
        problems.putAll(changes.unreadable());
    }

    /** For a value that the caller has deleted, before the watch says so. */
    public void forget(String name) {
        problems.remove(name);
    }

    public Set<String> all() {
        return Set.copyOf(problems.keySet());
    }

    /** What is wrong with each, and the remedy. */
    public List<String> messages() {
        return problems.values().stream()
                .map(problem -> String.valueOf(problem.getMessage()))
                .toList();
    }

    /** These are of no use to anyone, and may be replaced. */
    public Set<String> damaged() {
        return Set.copyOf(
                Maps.filterValues(problems, problem -> !problem.newer()).keySet());
    }

    public boolean isDamaged(String name) {
        return problems.containsKey(name) && !isNewer(name);
    }

    /** Whether a later release wrote it. Such a value must be left alone. */
    public boolean isNewer(String name) {
        UnreadableValueException problem = problems.get(name);
        return problem != null && problem.newer();
    }
}
