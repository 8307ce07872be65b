package io.evenkeel.api;

import java.util.regex.Pattern;

/** A value from outside that cannot be used. It says where the value stood, what it was and what would do. */
public final class InvalidValueException extends IllegalArgumentException {
    private static final int MAX_SHOWN = 80;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Cf}]");

    private final String field;
    private final String value;
    private final String expected;

    /** {@code expected} completes the sentence "expected …". */
    public InvalidValueException(String field, Object value, String expected) {
        this.field = field;
        this.value = printable(value.toString());
        this.expected = expected;
    }

    /** The same complaint about a field of something larger: {@code cpu} within {@code reports[3]}. */
    public InvalidValueException within(String parent) {
        return new InvalidValueException(parent + "." + field, value, expected);
    }

    public String field() {
        return field;
    }

    /** The value, cut short and free of control characters, so that it is safe in a log line or a header. */
    public String value() {
        return value;
    }

    public String expected() {
        return expected;
    }

    @Override
    public String getMessage() {
        return field + ": got \"" + value + "\", expected " + expected;
    }

    /** Makes a stranger's text fit to be quoted in one line. */
    public static String printable(String text) {
        String shown = text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN - 3) + "..." : text;
        return UNPRINTABLE.matcher(shown).replaceAll("?");
    }
}
