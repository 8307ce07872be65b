package io.evenkeel.sources.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The series that some queries ask for, as one reading of a page has them. */
public final class Scrape implements PageParser.Listener {
    public static final int MAX_SERIES = 10_000;

    private final long at;
    private final QuerySet queries;
    private final Set<String> present = new HashSet<>();

    /** For each selector, its series by their fingerprints. */
    private final Map<SeriesSelector, Map<Long, SeriesState>> series = new HashMap<>();

    private Map<SeriesSelector, Map<Long, SeriesState>> earlier;
    private int kept;

    /**
     * An empty one, for a {@link PageParser} to fill.
     *
     * @param before the reading before this one, which rates need
     * @param at its moment, in monotonic nanoseconds
     */
    public Scrape(QuerySet queries, @Nullable Scrape before, long at) {
        this.at = at;
        this.earlier = before == null ? Map.of() : before.series;
        this.queries = queries;
    }

    @Override
    public Set<String> metrics() {
        return queries.metrics();
    }

    @Override
    public void declared(String metric) {
        present.add(metric);
    }

    @Override
    public void sample(PageSample sample) throws IOException {
        present.add(sample.metric());
        long id = fingerprint(sample);
        for (SeriesSelector selector : queries.selectors(sample.metric())) {
            if (selector.matches(sample)) {
                keep(selector, id, sample);
            }
        }
    }

    /** Lets go of the reading before, and returns whether more counters fell than rose since, as after a restart. */
    @CanIgnoreReturnValue
    public boolean end() {
        int trend = 0;
        for (SeriesSelector counter : Sets.intersection(series.keySet(), queries.counters())) {
            Map<Long, SeriesState> before = earlier.getOrDefault(counter, Map.of());
            for (Map.Entry<Long, SeriesState> now :
                    series.getOrDefault(counter, Map.of()).entrySet()) {
                trend += Double.compare(
                        now.getValue().value(),
                        before.getOrDefault(now.getKey(), now.getValue()).value());
            }
        }
        earlier = Map.of();
        return trend < 0;
    }

    /** How many series it holds. */
    public int size() {
        return kept;
    }

    boolean has(String metric) {
        return present.contains(metric);
    }

    public long at() {
        return at;
    }

    Collection<SeriesState> series(SeriesSelector selector) {
        return series.getOrDefault(selector, Map.of()).values();
    }

    private void keep(SeriesSelector selector, long id, PageSample sample) throws IOException {
        Map<Long, SeriesState> states = series.computeIfAbsent(selector, key -> new HashMap<>());
        SeriesState twin = states.get(id);
        // Of two lines of one series, Prometheus takes the second only if it is stamped later.
        if (twin != null && sample.stamp().orElse(0) <= twin.stamp().orElse(0)) {
            return;
        }
        if (twin == null && ++kept > MAX_SERIES) {
            throw new IOException("more than " + MAX_SERIES + " series match; narrow the queries by their labels");
        }
        SeriesState before = earlier.getOrDefault(selector, Map.of()).get(id);
        states.put(id, before == null ? SeriesState.first(sample, at) : before.next(sample, at));
    }

    /** Of the sorted labels, since some libraries write them in another order each time. */
    private static long fingerprint(PageSample sample) {
        StringBuilder text = new StringBuilder(256);
        sample.labels()
                .forEach((name, value) -> text.append(name.length())
                        .append(':')
                        .append(name)
                        .append(value.length())
                        .append(':')
                        .append(value));
        return Hashing.farmHashFingerprint64()
                .hashBytes(text.toString().getBytes(UTF_8))
                .asLong();
    }
}
