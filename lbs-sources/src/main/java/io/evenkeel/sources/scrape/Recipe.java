package io.evenkeel.sources.scrape;

import io.evenkeel.api.Figure;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.Query;
import io.evenkeel.sources.prometheus.Scrape;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One way to get figures from a page.
 *
 * @param description for status, such as "rps and eps from http_requests_total"
 * @param settles the figures that no later recipe may give, once this is chosen
 * @param inCores whether its CPU is a number of cores, and not yet a fraction
 */
record Recipe(String description, Map<Figure, Query> queries, Set<Figure> settles, boolean inCores) {
    Recipe(String description, Map<Figure, Query> queries) {
        this(description, queries, queries.keySet(), false);
    }

    /** Why it does not work on this page, if it does not. */
    Optional<String> lack(Scrape page) {
        for (Query query : queries.values()) {
            if (query.evaluate(page) instanceof Answer.Unknown unknown) {
                return Optional.of(unknown.reason());
            }
        }
        return Optional.empty();
    }
}
