package io.evenkeel.config.file;

import static io.evenkeel.api.CapacitySettings.DEFAULTS;

import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.yaml.Fields;
import java.time.Duration;

/** Reads {@code capacity:}. */
final class CapacityKeys {
    private CapacityKeys() {}

    static CapacitySettings read(Fields top) {
        Fields fields = top.get("capacity").fields("target", "survive", "window");
        return new CapacitySettings(
                fields.get("target").number(0.01, 1).orElse(DEFAULTS.target()),
                fields.get("survive").keyword(CapacitySettings.Survive.class).orElse(DEFAULTS.survive()),
                fields.get("window")
                        .duration(Duration.ofSeconds(1), Duration.ofDays(30))
                        .orElse(DEFAULTS.window()));
    }
}
