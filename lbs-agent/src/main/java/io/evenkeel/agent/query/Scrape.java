package io.evenkeel.agent.query;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Doubles;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.Reader;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One reading of a page in Prometheus's text format, or OpenMetrics'. The page is streamed, and only the values that some
 * query asks for are kept, so its size costs no memory.
 */
public final class Scrape {
    static final int MAX_SERIES = 10_000;
    static final int MAX_LINE = 64 << 10;

    private final long at;
    private final Map<String, List<SeriesSelector>> wanted;

    /** For each selector, the value of each series by its fingerprint. */
    private final Map<SeriesSelector, Map<Long, Double>> values = new HashMap<>();

    private int kept;

    private Scrape(long at, Collection<Query> queries) {
        this.at = at;
        this.wanted = queries.stream().flatMap(Query::selectors).collect(Collectors.groupingBy(SeriesSelector::metric));
    }

    /** Reads a page to its end. {@code at} is its moment, in monotonic nanoseconds. */
    public static Scrape read(Reader page, Collection<Query> queries, long at) throws IOException {
        Scrape scrape = new Scrape(at, queries);
        StringBuilder line = new StringBuilder();
        char[] buffer = new char[8192];
        for (int count = page.read(buffer); count >= 0; count = page.read(buffer)) {
            int start = 0;
            for (int end = 0; end <= count; end++) {
                if (end < count && buffer[end] != '\n') {
                    continue;
                }
                line.append(buffer, start, Math.min(end - start, MAX_LINE + 1 - line.length()));
                start = end + 1;
                if (end < count) {
                    scrape.take(line.toString());
                    line.setLength(0);
                }
            }
        }
        scrape.take(line.toString());
        return scrape;
    }

    long at() {
        return at;
    }

    Map<Long, Double> series(SeriesSelector selector) {
        return values.getOrDefault(selector, Map.of());
    }

    private void take(String line) throws IOException {
        Tokenizer tokens = new Tokenizer(line);
        List<SeriesSelector> selectors = wanted.get(tokens.name());
        if (selectors == null) {
            return;
        }
        if (line.length() > MAX_LINE) {
            throw new IOException("a line is longer than " + MAX_LINE + " characters");
        }
        try {
            Map<String, String> labels = labels(tokens);
            long series = Hashing.farmHashFingerprint64()
                    .hashUnencodedChars(line.substring(0, tokens.position()))
                    .asLong();
            double value = value(tokens);
            for (SeriesSelector selector : selectors) {
                if (selector.matches(labels)) {
                    values.computeIfAbsent(selector, key -> new HashMap<>()).put(series, value);
                    kept++;
                }
            }
        } catch (Tokenizer.Unexpected e) {
            throw new IOException(
                    "the line \"" + InvalidValueException.printable(line) + "\" lacks " + e.getMessage(), e);
        }
        if (kept > MAX_SERIES) {
            throw new IOException("more than " + MAX_SERIES + " series match; narrow the queries by their labels");
        }
    }

    private static Map<String, String> labels(Tokenizer tokens) {
        Map<String, String> labels = new HashMap<>();
        if (tokens.take("{")) {
            while (!tokens.take("}")) {
                String label = tokens.name();
                tokens.require("=");
                labels.put(label, tokens.quoted());
                tokens.take(",");
            }
        }
        return labels;
    }

    /** A timestamp or an exemplar may follow. */
    private static double value(Tokenizer tokens) {
        String word = tokens.span(c -> !Character.isWhitespace(c));
        Double value = Doubles.tryParse(word.replaceFirst("Inf$", "Infinity"));
        if (value == null) {
            throw tokens.unexpected("a number");
        }
        return value;
    }
}
