package io.evenkeel.api;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What only a service's owner knows. This is soft state: it is never stored, and reports rebuild it.
 *
 * @param maxOverAvg the busiest endpoint's load over the mean; null until there is load to compare
 * @param holding why the last round left the weights alone, in words; null if it did not
 * @param skippedRounds how many rounds this owner skipped because too many endpoints were silent
 * @param loads each endpoint's latest figures
 */
public record ServiceStatus(
        @Nullable Double maxOverAvg, @Nullable String holding, long skippedRounds, Map<Address, Load> loads) {
    public ServiceStatus {
        loads = Map.copyOf(loads);
    }
}
