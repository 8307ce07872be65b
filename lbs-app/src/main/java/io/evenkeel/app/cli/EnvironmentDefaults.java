package io.evenkeel.app.cli;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives every flag an environment variable: {@code --tls-cert} is {@code EVENKEEL_TLS_CERT}. An empty one is unset. */
public record EnvironmentDefaults(Map<String, String> environment) implements IDefaultValueProvider {
    @Override
    public @Nullable String defaultValue(ArgSpec argument) {
        return variable(argument)
                .map(environment::get)
                .filter(value -> !value.isEmpty())
                .orElse(null);
    }

    public static Optional<String> variable(ArgSpec argument) {
        // EVENKEEL_VERSION is a natural name for something else.
        if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
            return Optional.empty();
        }
        return Optional.of("EVENKEEL_"
                + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT));
    }
}
