package io.evenkeel.api.yaml;

import io.evenkeel.api.InvalidValueException;
import org.jspecify.annotations.Nullable;

/**
 * One mistake in a file.
 *
 * @param line counted from 1
 * @param field a path such as {@code endpoints[2].zone}; empty for the file as a whole
 * @param expected completes the sentence "expected …"
 */
public record Problem(
        int line,
        String field,
        String value,
        String expected,
        @Nullable String suggestion) {

    public Problem {
        value = InvalidValueException.printable(value);
    }

    /** A mistake that belongs to no field. */
    public static Problem at(int line, String value, String expected) {
        return new Problem(line, "", value, expected, null);
    }

    /** One line, in the form that editors and CI logs turn into a link. */
    public String describe(String file) {
        return (file + ":" + line + ": " + message()).replaceAll("\\p{Cc}", "?");
    }

    public String message() {
        return (field.isEmpty() ? "" : field + ": ") + "got \"" + value + "\", expected " + expected
                + (suggestion == null ? "" : "; did you mean \"" + suggestion + "\"?");
    }
}
