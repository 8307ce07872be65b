package io.evenkeel.sources.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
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

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;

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

    /** The line so far, cut off one byte past the limit. */
    private byte[] line = new byte[256];

    private int length;
    private boolean comment;
    private boolean quoted;
    private boolean escaped;
    private boolean ended;

    /** How the last unwanted line began, up to the end of its name. The series of a metric stand together. */
    private byte[] unwanted = {};

    /** Give it the page with {@link #feed}, and then call {@link #finish}. */
    public PageParser(boolean openMetrics, Listener listener) {
        this.openMetrics = openMetrics;
        this.listener = listener;
        this.wanted = listener.metrics();
    }

    /** Reads a page to its end. */
    public static void read(InputStream page, boolean openMetrics, Listener listener) throws IOException {
        PageParser parser = new PageParser(openMetrics, listener);
        byte[] buffer = new byte[8192];
        for (int count = page.read(buffer); count >= 0; count = page.read(buffer)) {
            parser.feed(buffer, count);
        }
        parser.finish();
    }

    /** Takes the page's next bytes, cut anywhere. A line break within a label's value does not end the line. */
    public void feed(byte[] bytes, int count) throws IOException {
        int start = 0;
        for (int i = skip(bytes, 0, count); i < count; i = skip(bytes, i + 1, count)) {
            byte c = bytes[i];
            if (c == '\n' && !quoted) {
                append(bytes, start, i);
                endLine();
                start = i + 1;
            } else {
                comment |= c == '#' && !quoted;
                quoted ^= c == '"' && !escaped && !comment;
                escaped = quoted && c == '\\' && !escaped;
            }
        }
        append(bytes, start, count);
    }

    public void finish() throws IOException {
        if (quoted) {
            throw new MalformedLineException(text(length), "a closing quote");
        }
        endLine();
        if (openMetrics && !ended) {
            throw new IOException("it is cut short: OpenMetrics ends with # EOF");
        }
    }

    /**
     * Passes over bytes, eight at a time, up to the next line break, backslash or hash, keeping count of the quotes. Byte by
     * byte, this is half the cost of a page.
     */
    private int skip(byte[] bytes, int from, int count) {
        int at = from;
        int quotes = 0;
        long stops = 0;
        while (stops == 0 && !escaped && at + Long.BYTES <= count) {
            long word = (long) WORDS.get(bytes, at);
            stops = find(word, '\n') | find(word, '\\') | find(word, '#');
            long beforeStop = Long.lowestOneBit(stops) - 1;
            quotes += Long.bitCount(find(word, '"') & beforeStop);
            at += Long.numberOfTrailingZeros(stops) / Byte.SIZE;
        }
        quoted ^= !comment && quotes % 2 == 1;
        return at;
    }

    /** Has the top bit set in each byte that equals {@code c}, and no other. */
    private static long find(long word, char c) {
        long differences = word ^ (c * 0x0101010101010101L);
        return ~(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
    }

    private void append(byte[] bytes, int from, int to) {
        int count = Math.min(to - from, MAX_LINE + 1 - length);
        line = Bytes.ensureCapacity(line, length + count, length);
        System.arraycopy(bytes, from, line, length, count);
        length += count;
    }

    private void endLine() throws IOException {
        if (mayBeWanted()) {
            Tokenizer tokens = new Tokenizer(text(length));
            try {
                if (tokens.take("#")) {
                    comment(tokens);
                } else {
                    sample(tokens);
                }
            } catch (Tokenizer.Unexpected e) {
                throw new MalformedLineException(text(length), String.valueOf(e.getMessage()));
            }
        }
        length = 0;
        comment = false;
    }

    /** Most lines of a page start with the name of another metric, and need no closer look. */
    private boolean mayBeWanted() {
        int known = unwanted.length;
        if (known > 0 && known <= length && Arrays.equals(line, 0, known, unwanted, 0, known)) {
            return false;
        }
        int end = 0;
        while (end < length && line[end] > '#' && line[end] != '{') {
            end++;
        }
        if (end == 0 || (end < length && line[end] < 0) || wanted.contains(text(end))) {
            return true;
        }
        // With the byte after the name, or a longer name would pass for this one.
        unwanted = end < length ? Arrays.copyOf(line, end + 1) : unwanted;
        return false;
    }

    private String text(int end) {
        return new String(line, 0, end, UTF_8);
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
        if (length > MAX_LINE) {
            throw new IOException("a line is longer than " + MAX_LINE + " bytes");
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
}
