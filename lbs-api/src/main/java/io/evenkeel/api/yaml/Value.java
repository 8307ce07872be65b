package io.evenkeel.api.yaml;

import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in a document. Each accessor gives nothing if the value is absent; if it is wrong, the accessor also reports
 * a problem to the document. Either way the caller goes on with its default.
 */
public final class Value {
    private static final Pattern NUMBER = Pattern.compile("[-+]?([0-9]++\\.?[0-9]*+|\\.[0-9]++)([eE][-+]?[0-9]++)?");
    private static final List<String> YES = List.of("true", "yes", "on");
    private static final List<String> NO = List.of("false", "no", "off");

    private final Document document;
    private final String path;
    private final int line;
    private final YamlNode node;

    Value(Document document, String path, int line, YamlNode node) {
        this.document = document;
        this.path = path;
        this.line = line;
        this.node = node;
    }

    public int line() {
        return line;
    }

    public boolean isAbsent() {
        return node instanceof YamlNode.Absent
                || (node instanceof YamlNode.Scalar scalar && scalar.text().isBlank());
    }

    public boolean isMapping() {
        return node instanceof YamlNode.Mapping;
    }

    public boolean isList() {
        return node instanceof YamlNode.Sequence;
    }

    /** For a section whose presence switches something on. */
    public Optional<Value> ifPresent() {
        return isAbsent() ? Optional.empty() : Optional.of(this);
    }

    /** Whether this is the given keyword. Reports nothing if it is not. */
    public boolean is(String keyword) {
        return node instanceof YamlNode.Scalar scalar
                && Spelling.same(scalar.text(), List.of(keyword)).isPresent();
    }

    /** Reports this value if it is absent. */
    public Value required(String expected) {
        if (isAbsent() && document.isReadable()) {
            reject(expected);
        }
        return this;
    }

    /** The value as written, whatever YAML would take it for. */
    public Optional<String> text() {
        return as((field, text) -> text);
    }

    /** {@code parser} is given the field's path and its text, and refuses with an {@link InvalidValueException}. */
    public <T> Optional<T> as(BiFunction<String, String, T> parser) {
        Optional<String> text = scalar("a single value");
        try {
            return text.map(present -> parser.apply(path, present));
        } catch (InvalidValueException e) {
            return refuse(e.expected(), null);
        }
    }

    public Optional<Double> number(double min, double max) {
        String expected = "a number from " + plain(min) + " to " + plain(max);
        return scalar(expected).flatMap(text -> number(text, min, max).or(() -> refuse(expected, null)));
    }

    public Optional<Integer> integer(int min, int max) {
        String expected = "a whole number from " + min + " to " + max;
        return scalar(expected)
                .flatMap(text -> number(text, min, max)
                        .filter(number -> number == Math.rint(number))
                        .map(Double::intValue)
                        .or(() -> refuse(expected, null)));
    }

    /** From 0 to 100, with or without the sign. */
    public Optional<Double> percentage() {
        String expected = "a percentage from 0 to 100";
        return scalar(expected)
                .map(String::strip)
                .flatMap(text -> number(text.endsWith("%") ? text.substring(0, text.length() - 1) : text, 0, 100)
                        .or(() -> refuse(expected, null)));
    }

    public Optional<Boolean> bool() {
        return bool("true or false");
    }

    /** The same, for a key that has other forms too. {@code expected} names them all. */
    public Optional<Boolean> bool(String expected) {
        return scalar(expected)
                .flatMap(text -> Spelling.same(text, YES)
                        .map(word -> true)
                        .or(() -> Spelling.same(text, NO).map(word -> false))
                        .or(() -> refuse(expected, null)));
    }

    public Optional<Duration> duration(Duration min, Duration max) {
        return scalar("a duration, such as 5s").flatMap(text -> {
            try {
                return Optional.of(Durations.parse(path, text, min, max));
            } catch (InvalidValueException e) {
                return refuse(e.expected(), text.matches("[0-9]{1,9}(\\.[0-9]{1,3})?") ? text + "s" : null);
            }
        });
    }

    /** One of {@code words}, in any letter case, and with or without its underscores. */
    public Optional<String> keyword(Collection<String> words) {
        String expected = "one of " + String.join(", ", words);
        return scalar(expected)
                .flatMap(text -> Spelling.same(text, words)
                        .or(() -> refuse(expected, Spelling.nearest(text, words).orElse(null))));
    }

    public <E extends Enum<E>> Optional<E> keyword(Class<E> type) {
        Map<String, E> constants = new TreeMap<>();
        for (E constant : type.getEnumConstants()) {
            constants.put(constant.name().toLowerCase(Locale.ROOT), constant);
        }
        return keyword(constants.keySet()).map(constants::get);
    }

    public List<Value> list() {
        List<Value> items = new ArrayList<>();
        if (node instanceof YamlNode.Sequence sequence) {
            for (YamlNode item : sequence.items()) {
                items.add(new Value(document, path + "[" + items.size() + "]", item.line(), item));
            }
        } else if (!isAbsent()) {
            reject("a list, with \"- \" before each item");
        }
        return items;
    }

    /** A list, where a list of one may go without its brackets. */
    public List<Value> oneOrMany() {
        if (node instanceof YamlNode.Scalar scalar && scalar.text().contains(",")) {
            report(scalar.text(), "brackets around a list", "[" + InvalidValueException.printable(scalar.text()) + "]");
            return List.of();
        }
        return isList() ? list() : List.of(this);
    }

    /** A key of a mapping and its value. The key is a value too, so that it can be checked like one. */
    public record Entry(Value key, Value value) {}

    /** For a mapping whose keys the user chooses. */
    public List<Entry> entries() {
        List<Entry> entries = new ArrayList<>();
        mapping().forEach((key, entry) -> entries.add(new Entry(key(key, entry), child(key, entry))));
        return entries;
    }

    /** For a mapping whose keys we choose. Reports every other key. */
    public Fields fields(String... keys) {
        return fields(List.of(keys), List.of(keys));
    }

    /** The same, where the caller goes on to refuse some of the keys, and so only the rest are {@code suggested}. */
    public Fields fields(List<String> known, List<String> suggested) {
        Map<String, Value> present = new LinkedHashMap<>();
        mapping().forEach((key, entry) -> {
            if (known.contains(key)) {
                present.put(key, child(key, entry));
            } else {
                key(key, entry)
                        .report(
                                key,
                                "a known key (" + String.join(", ", suggested) + ")",
                                Spelling.nearest(key, suggested).orElse(null));
            }
        });
        return new Fields(this, known, present);
    }

    /** Reports that this value is wrong. {@code expected} completes the sentence "expected …". */
    public void reject(String expected) {
        report(shown(), expected, null);
    }

    /** The same, where something other than the value's own text says best what was found. */
    public void reject(String found, String expected) {
        report(found, expected, null);
    }

    Value missing(String key) {
        return child(key, new YamlNode.Entry(line, new YamlNode.Absent(line)));
    }

    private Value key(String key, YamlNode.Entry entry) {
        return new Value(document, path, entry.keyLine(), new YamlNode.Scalar(entry.keyLine(), key));
    }

    private Value child(String key, YamlNode.Entry entry) {
        String name = InvalidValueException.printable(key);
        return new Value(document, path.isEmpty() ? name : path + "." + name, entry.keyLine(), entry.value());
    }

    private Map<String, YamlNode.Entry> mapping() {
        if (node instanceof YamlNode.Mapping mapping) {
            return mapping.entries();
        }
        if (!isAbsent()) {
            reject("a mapping of \"key: value\", with a space after each colon");
        }
        return Map.of();
    }

    private Optional<String> scalar(String expected) {
        if (isAbsent()) {
            return Optional.empty();
        }
        return node instanceof YamlNode.Scalar scalar ? Optional.of(scalar.text()) : refuse(expected, null);
    }

    private <T> Optional<T> refuse(String expected, @Nullable String suggestion) {
        report(shown(), expected, suggestion);
        return Optional.empty();
    }

    private void report(String found, String expected, @Nullable String suggestion) {
        document.report(new Problem(line, path, found, expected, suggestion));
    }

    private String shown() {
        if (node instanceof YamlNode.Scalar scalar) {
            return scalar.text();
        }
        return isList() ? "[...]" : isMapping() ? "{...}" : "";
    }

    private static Optional<Double> number(String text, double min, double max) {
        // Adding 0 turns -0 into 0.
        return Optional.of(text.strip())
                .filter(NUMBER.asMatchPredicate())
                .map(digits -> Double.parseDouble(digits) + 0.0)
                .filter(number -> number >= min && number <= max);
    }

    private static String plain(double number) {
        return Double.isFinite(number)
                ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
                : String.valueOf(number);
    }
}
