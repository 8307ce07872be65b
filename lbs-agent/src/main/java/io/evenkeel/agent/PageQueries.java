package io.evenkeel.agent;

import io.evenkeel.api.Figure;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.Query;
import io.evenkeel.sources.prometheus.QuerySet;
import io.evenkeel.sources.prometheus.Scrape;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Figures that queries work out from a Prometheus page. Not thread-safe. */
final class PageQueries implements FigureSource {
    private final MetricsPage page;
    private final Map<Figure, Query> queries;
    private final QuerySet wanted;
    private @Nullable Scrape before;

    PageQueries(MetricsPage page, Map<Figure, Query> queries) {
        this.page = page;
        this.queries = Map.copyOf(queries);
        this.wanted = new QuerySet(queries.values());
    }

    @Override
    public Map<Figure, Answer> sample() throws IOException {
        // A rate across an outage would be the mean of a time that is long past.
        Scrape last = before;
        before = null;
        Scrape now = page.read(() -> new Scrape(wanted, last, System.nanoTime()));
        now.end();
        before = now;
        Map<Figure, Answer> answers = new EnumMap<>(Figure.class);
        queries.forEach((figure, query) -> answers.put(figure, answer(figure, query, now)));
        return answers;
    }

    private static Answer answer(Figure figure, Query query, Scrape scrape) {
        Answer answer = query.evaluate(scrape);
        // A page's GPU figures mostly come from an exporter that measures seldom, and does not stamp its samples.
        return figure == Figure.GPU && answer instanceof Answer.Known known
                ? new Answer.Known(known.value(), true)
                : answer;
    }

    @Override
    public String toString() {
        return page.toString();
    }
}
