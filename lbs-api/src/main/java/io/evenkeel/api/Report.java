package io.evenkeel.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What one endpoint says about itself.
 *
 * @param hostname empty when not given; so is {@code zone}
 * @param instance changes when the endpoint's process restarts; empty when not given
 * @param time the reporter's clock, which is never compared with any other clock
 */
public record Report(
        String service,
        Address address,
        String hostname,
        String zone,
        String instance,
        Load load,
        boolean draining,
        @Nullable Instant time) {

    public Report {
        Names.requireName("service", service);
        Names.requireText("hostname", hostname);
        Names.requireText("zone", zone);
        Names.requireText("instance", instance);
    }

    public static Report of(String service, Address address, Load load) {
        return new Report(service, address, "", "", "", load, false, null);
    }
}
