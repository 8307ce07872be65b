package io.evenkeel.agent.query;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Names series of a Prometheus page: a metric, and conditions on its labels. A missing label counts as empty. */
record SeriesSelector(String metric, List<Condition> conditions) {
    record Condition(String label, Predicate<String> accepts) {}

    boolean matches(Map<String, String> labels) {
        return conditions.stream()
                .allMatch(condition -> condition.accepts.test(labels.getOrDefault(condition.label, "")));
    }
}
