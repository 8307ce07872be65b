package io.evenkeel.sources.prometheus;

import com.google.common.base.Ascii;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.Reader;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Reads a page in Prometheus's text format, or OpenMetrics'. The page is streamed, and only the lines of wanted metrics are
 * parsed, so its size costs no memory.
 */
public final class PageParser {
    static final int MAX_LINE = 64 << 10;

    private static final Pattern DECIMAL = Pattern.compile("[-+]?" + Tokenizer.NUMBER.pattern());

    /** A {@code # TYPE} line may name a family, whose series have one of these endings. */
    private static final List<String> ENDINGS = List.of("", "_total", "_count", "_sum", "_bucket");

    /** Takes the lines of a page that it asks for. */
    public interface Listener {
        Set<String> metrics();

        void sample(PageSample sample) throws IOException;

        /** The page says that it has this metric, though perhaps with no series yet. */
        default void declared(String metric) {}
    }

    private final boolean openMetrics;
    private final Listener listener;
    private final Set<String> wanted;

    private final StringBuilder line = new StringBuilder();
    private boolean comment;
    private boolean quoted;
    private boolean escaped;
    private boolean ended;

    private PageParser(boolean openMetrics, Listener listener) {
        this.openMetrics = openMetrics;
        this.listener = listener;
        this.wanted = listener.metrics();
    }

    /** Reads a page to its end. */
    public static void read(Reader page, boolean openMetrics, Listener listener) throws IOException {
        PageParser parser = new PageParser(openMetrics, listener);
        char[] buffer = new char[8192];
        for (int count = page.read(buffer); count >= 0; count = page.read(buffer)) {
            for (int i = 0; i < count; i++) {
                parser.take(buffer[i]);
            }
        }
        if (parser.quoted) {
            throw new IOException(parser.lacks("a closing quote"));
        }
        parser.endLine();
        if (openMetrics && !parser.ended) {
            throw new IOException("it is cut short: OpenMetrics ends with # EOF");
        }
    }

    /** A line break within a label's value does not end the line. */
    private void take(char c) throws IOException {
        if (c == '\n' && !quoted) {
            endLine();
            return;
        }
        comment |= c == '#' && !quoted;
        quoted ^= c == '"' && !escaped && !comment;
        escaped = quoted && c == '\\' && !escaped;
        if (line.length() <= MAX_LINE) {
            line.append(c);
        }
    }

    private void endLine() throws IOException {
        Tokenizer tokens = new Tokenizer(line.toString());
        try {
            if (tokens.take("#")) {
                comment(tokens);
            } else {
                sample(tokens);
            }
        } catch (Tokenizer.Unexpected e) {
            throw new IOException(lacks(String.valueOf(e.getMessage())), e);
        }
        line.setLength(0);
        comment = false;
    }

    private void comment(Tokenizer tokens) {
        String keyword = tokens.word();
        ended |= keyword.equals("EOF");
        if (keyword.equals("TYPE")) {
            String family = tokens.isAtQuote() ? tokens.pageString() : tokens.name();
            ENDINGS.stream().map(family::concat).filter(wanted::contains).forEach(listener::declared);
        }
    }

    private void sample(Tokenizer tokens) throws IOException {
        String metric = tokens.name();
        // A name that needs quotes stands among the labels.
        if (metric.isEmpty() ? !tokens.isAt("{") : !wanted.contains(metric)) {
            return;
        }
        if (line.length() > MAX_LINE) {
            throw new IOException("a line is longer than " + MAX_LINE + " characters");
        }
        SortedMap<String, String> labels = new TreeMap<>();
        if (tokens.take("{")) {
            while (!tokens.take("}")) {
                boolean inQuotes = tokens.isAtQuote();
                String name = inQuotes ? tokens.pageString() : tokens.name();
                if (inQuotes && metric.isEmpty() && !tokens.isAt("=")) {
                    metric = name;
                } else {
                    tokens.require("=");
                    labels.put(name, tokens.pageString());
                }
                tokens.take(",");
            }
        }
        if (wanted.contains(metric)) {
            labels.values().removeIf(String::isEmpty);
            listener.sample(new PageSample(metric, labels, number(tokens), stamp(tokens)));
        }
    }

    /** An exemplar may follow the value or the stamp. */
    private OptionalLong stamp(Tokenizer tokens) {
        if (tokens.atEnd() || tokens.isAt("#")) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(Math.round(number(tokens) * (openMetrics ? 1000 : 1)));
    }

    /** As Go reads them. Java would refuse {@code inf}, and take {@code 5d} for 5. */
    private static double number(Tokenizer tokens) {
        String word = Ascii.toLowerCase(tokens.word());
        return switch (word) {
            case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            case "nan" -> Double.NaN;
            default -> {
                if (!DECIMAL.matcher(word).matches()) {
                    throw tokens.unexpected("a number");
                }
                yield Double.parseDouble(word);
            }
        };
    }

    private String lacks(String expected) {
        return "the line \"" + InvalidValueException.printable(line.toString()) + "\" lacks " + expected;
    }
}
