package io.evenkeel.api;

import com.google.common.base.Ascii;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write them, in whole milliseconds: {@code 5s}, {@code 1m30s}, {@code 1.5 hours}, {@code PT5S}. */
public final class Durations {
    private static final Duration LONGEST = Duration.ofDays(36_500);
    private static final Pattern TERM = Pattern.compile("([0-9]{1,15}(?:\\.[0-9]{1,9})?|\\.[0-9]{1,9}) *([a-z]+) *");

    /** From the largest down. The first spelling is the one we write. */
    private enum Unit {
        DAYS(86_400_000, "d day days"),
        HOURS(3_600_000, "h hr hrs hour hours"),
        MINUTES(60_000, "m min mins minute minutes"),
        SECONDS(1_000, "s sec secs second seconds"),
        MILLIS(1, "ms msec msecs millis millisecond milliseconds");

        private final long millis;
        private final String spellings;

        Unit(long millis, String spellings) {
            this.millis = millis;
            this.spellings = spellings;
        }

        List<String> spellings() {
            return List.of(spellings.split(" ", -1));
        }
    }

    private Durations() {}

    /** A bare number other than 0 is refused: some mean seconds by it, and others milliseconds. */
    public static Duration parse(String field, String text) {
        String lower = Ascii.toLowerCase(text.strip());
        if (lower.equals("0")) {
            return Duration.ZERO;
        }
        return (lower.startsWith("p") ? iso(lower) : terms(lower))
                .filter(parsed -> !parsed.isNegative() && parsed.compareTo(LONGEST) <= 0)
                .filter(parsed -> parsed.equals(Duration.ofMillis(parsed.toMillis())))
                .orElseThrow(() -> new InvalidValueException(
                        field, text, "a duration with a unit, such as 500ms, 5s, 1m30s, 2h or 7d"));
    }

    public static Duration parse(String field, String text, Duration min, Duration max) {
        Duration parsed = parse(field, text);
        if (parsed.compareTo(min) < 0 || parsed.compareTo(max) > 0) {
            throw new InvalidValueException(field, text, "a duration from " + format(min) + " to " + format(max));
        }
        return parsed;
    }

    /** One number and the largest unit that keeps it whole: {@code 90s}, {@code 2m}. */
    public static String format(Duration duration) {
        long millis = duration.toMillis();
        for (Unit unit : Unit.values()) {
            if (millis != 0 && millis % unit.millis == 0) {
                return millis / unit.millis + unit.spellings().get(0);
            }
        }
        return "0s";
    }

    private static Optional<Duration> iso(String text) {
        try {
            return text.contains("-") ? Optional.empty() : Optional.of(Duration.parse(text));
        } catch (DateTimeParseException | ArithmeticException e) {
            return Optional.empty();
        }
    }

    /** Units must fall from term to term, so that a slip such as {@code 5s5s} is not added up. */
    private static Optional<Duration> terms(String text) {
        Matcher term = TERM.matcher(text);
        BigDecimal millis = BigDecimal.ZERO;
        long previousUnit = Long.MAX_VALUE;
        int end = 0;
        do {
            if (!term.region(end, text.length()).lookingAt()) {
                return Optional.empty();
            }
            Optional<Unit> unit = Arrays.stream(Unit.values())
                    .filter(candidate -> candidate.spellings().contains(term.group(2)))
                    .findFirst();
            if (unit.isEmpty() || unit.get().millis >= previousUnit) {
                return Optional.empty();
            }
            previousUnit = unit.get().millis;
            millis = millis.add(new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(previousUnit)));
            end = term.end();
        } while (end < text.length());
        try {
            return Optional.of(Duration.ofMillis(millis.longValueExact()));
        } catch (ArithmeticException e) {
            return Optional.empty();
        }
    }
}
