package io.evenkeel.transport.process;

import io.evenkeel.api.Durations;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import java.time.Duration;
import java.util.function.BiFunction;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a flag with one of the product's parsers, and makes its refusal a usage error. picocli names the flag. */
public class FlagConverter<T> implements ITypeConverter<T> {
    private final BiFunction<String, String, T> parser;

    /** {@code parser} takes a field's name and its text. */
    public FlagConverter(BiFunction<String, String, T> parser) {
        this.parser = parser;
    }

    /** Teaches a command, and the subcommands that it has so far, the product's own types. */
    public static CommandLine registerAll(CommandLine command) {
        return command.registerConverter(HostPort.class, new FlagConverter<>(HostPort::parse))
                .registerConverter(Duration.class, new FlagConverter<>(Durations::parse));
    }

    @Override
    public final T convert(String text) {
        try {
            return parser.apply("", text);
        } catch (InvalidValueException e) {
            throw new TypeConversionException("got \"" + e.value() + "\", expected " + e.expected());
        }
    }
}
