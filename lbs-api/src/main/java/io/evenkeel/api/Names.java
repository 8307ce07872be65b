package io.evenkeel.api;

import com.google.common.base.CharMatcher;
import java.util.Map;

/** The rules for names and short texts. */
public final class Names {
    public static final int MAX_LENGTH = 253;

    private static final CharMatcher FIRST =
            CharMatcher.inRange('a', 'z').or(CharMatcher.inRange('A', 'Z')).or(CharMatcher.inRange('0', '9'));
    private static final CharMatcher ANY = FIRST.or(CharMatcher.anyOf("._-")).precomputed();

    private Names() {}

    /** Whether this can name a service, a process or a datacenter. Such a name is safe in keys, paths and URLs. */
    public static boolean isName(String name) {
        return !name.isEmpty()
                && name.length() <= MAX_LENGTH
                && FIRST.matches(name.charAt(0))
                && ANY.matchesAllOf(name);
    }

    public static String requireName(String field, String name) {
        if (!isName(name)) {
            throw new InvalidValueException(
                    field,
                    name,
                    "1 to " + MAX_LENGTH + " letters, digits, '.', '_' or '-', starting with a letter or digit");
        }
        return name;
    }

    /** For the labels of a report. */
    public static Map<String, String> requireLabels(String field, Map<String, String> labels) {
        if (labels.isEmpty()) {
            return Map.of();
        }
        if (labels.size() > Limits.LABELS_PER_REPORT) {
            throw new InvalidValueException(field, labels.size() + " labels", "at most " + Limits.LABELS_PER_REPORT);
        }
        labels.forEach((name, value) -> {
            if (requireText(field, name).isEmpty()) {
                throw new InvalidValueException(field, "=" + value, "a name for each label");
            }
            requireText(field, value);
        });
        return Map.copyOf(labels);
    }

    /** For host names, zones and labels, which are shown and passed on but never interpreted. May be empty. */
    public static String requireText(String field, String text) {
        if (text.length() > MAX_LENGTH) {
            throw new InvalidValueException(field, text, "at most " + MAX_LENGTH + " characters");
        }
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            if (Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE) {
                throw new InvalidValueException(field, text, "text without control characters");
            }
            i += Character.charCount(c);
        }
        return text;
    }
}
