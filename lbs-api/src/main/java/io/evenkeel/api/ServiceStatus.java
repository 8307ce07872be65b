package io.evenkeel.api;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What only a service's owner knows. This is soft state: it is never stored, and reports rebuild it.
 *
 * @param holding why the last round left the weights alone, in words; null if it did not
 * @param skippedRounds how many rounds this owner skipped because too many endpoints were silent
 * @param loads each endpoint's latest figures
 * @param ages how long ago those were reported
 * @param oldestReport the greatest age among the endpoints in rotation; null if none has reported load
 * @param spread null until there is load to compare
 * @param crossZoneShare the estimated fraction of traffic that leaves its client's zone; null without zone affinity
 * @param suspects the endpoints whose load is not believed
 */
public record ServiceStatus(
        @Nullable String holding,
        long skippedRounds,
        Map<Address, Load> loads,
        Map<Address, Duration> ages,
        @Nullable Duration oldestReport,
        @Nullable Spread spread,
        @Nullable Double crossZoneShare,
        Map<Address, Suspicion> suspects) {
    public ServiceStatus {
        loads = Map.copyOf(loads);
        ages = Map.copyOf(ages);
        suspects = Map.copyOf(suspects);
    }
}
