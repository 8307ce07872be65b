package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.Limits;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import io.evenkeel.control.simulation.Autoscaling;
import java.time.Duration;

/** Reads a fleet file's {@code autoscale}. The tolerance and the stabilization default to Kubernetes' own. */
final class AutoscaleKeys {
    private static final Duration LONGEST_DELAY = Duration.ofHours(1);
    private static final int ROOM_TO_GROW = 4;

    private AutoscaleKeys() {}

    /** {@code count} is how many machines there are at first. */
    static Autoscaling read(Value value, int count) {
        Fields fields = value.fields("peak", "min", "max", "tolerance", "stabilization", "start_up");
        return new Autoscaling(
                fields.get("peak").number(0.1, 1).orElse(0.8),
                fields.get("min").integer(1, count).orElse(Math.min(2, count)),
                fields.get("max")
                        .integer(count, Limits.ENDPOINTS_PER_SERVICE)
                        .orElse(Math.min(ROOM_TO_GROW * count, Limits.ENDPOINTS_PER_SERVICE)),
                fields.get("tolerance").number(0, 0.5).orElse(0.1),
                FleetFile.rounds(fields.get("stabilization"), 0, LONGEST_DELAY).orElse(60),
                FleetFile.rounds(fields.get("start_up"), 0, LONGEST_DELAY).orElse(12));
    }
}
