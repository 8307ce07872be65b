package io.evenkeel.control;

import io.evenkeel.api.RoutingTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The work that a round leaves to its caller.
 *
 * @param table what should now be published, or null while the service's endpoints are not known. It is the very same
 *     object from round to round until there is something to write, so compare it with the last one written.
 * @param faults in words, the strategies that are unknown or have failed; their last weights stand
 */
public record Round(@Nullable RoutingTable table, Outcome outcome, List<String> faults) {
    public Round {
        faults = List.copyOf(faults);
    }

    public enum Outcome {
        /** The strategies acted on new reports. */
        STEPPED,
        /** There was nothing to act on: no new load, or too little traffic. */
        HELD,
        /** Too many endpoints were silent. */
        SKIPPED,
        /** No round was due. Only changes of endpoints, drains and settings were applied. */
        REFRESHED
    }
}
