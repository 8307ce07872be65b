package io.evenkeel.sources.prometheus;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What some queries need of a page. Immutable, so that any number of pages can share one. */
public final class QuerySet {
    private final Map<String, List<SeriesSelector>> byMetric;
    private final Set<SeriesSelector> counters;

    public QuerySet(Collection<Query> queries) {
        List<Query.Series> terms = queries.stream().flatMap(Query::terms).toList();
        byMetric = terms.stream()
                .map(Query.Series::selector)
                .distinct()
                .collect(Collectors.groupingBy(SeriesSelector::metric));
        counters = terms.stream()
                .filter(Query.Series::rate)
                .map(Query.Series::selector)
                .collect(Collectors.toSet());
    }

    Set<String> metrics() {
        return byMetric.keySet();
    }

    List<SeriesSelector> selectors(String metric) {
        return byMetric.getOrDefault(metric, List.of());
    }

    /** Those whose rate is asked for. */
    Set<SeriesSelector> counters() {
        return counters;
    }
}
