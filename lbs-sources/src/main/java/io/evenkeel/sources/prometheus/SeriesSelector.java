package io.evenkeel.sources.prometheus;

import java.util.List;
import java.util.function.Predicate;

/** Names series of a Prometheus page: a metric, and conditions on its labels. A missing label counts as empty. */
record SeriesSelector(String metric, List<Condition> conditions) {
    record Condition(String label, Predicate<String> accepts) {}

    boolean matches(PageSample sample) {
        for (Condition condition : conditions) {
            if (!condition.accepts.test(sample.label(condition.label))) {
                return false;
            }
        }
        return true;
    }
}
