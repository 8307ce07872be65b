package io.evenkeel.app.admin.config;

import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.control.Strategy;
import io.evenkeel.sources.prometheus.Query;
import java.util.ServiceLoader;

/** The strategies that a service file may name: ours, and those of users on the class path. */
public final class InstalledStrategies {
    private InstalledStrategies() {}

    public static Strategies load() {
        return new Strategies(ServiceLoader.load(Strategy.class));
    }

    public static ServiceFileParser parser() {
        return new ServiceFileParser(load().names(), Query::parse);
    }
}
