package io.evenkeel.app.config;

import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A flag's duration, spelt as in a service file. */
final class DurationFlag implements ITypeConverter<Duration> {
    static Duration parse(String field, String text) {
        return Durations.parse(field, text, Duration.ofSeconds(1), Duration.ofDays(3650));
    }

    @Override
    public Duration convert(String text) {
        try {
            return parse("", text);
        } catch (InvalidValueException e) {
            throw new TypeConversionException("got \"" + e.value() + "\", expected " + e.expected());
        }
    }
}
