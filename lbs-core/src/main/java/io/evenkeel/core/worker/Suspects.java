package io.evenkeel.core.worker;

import io.evenkeel.api.Address;
import io.evenkeel.api.Suspicion;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How many of a service's endpoints are suspect.
 *
 * @param first a few of them, with the lowest addresses
 */
public record Suspects(int count, Map<Address, Suspicion> first) {
    private static final int NAMED = 3;

    public Suspects {
        first = Map.copyOf(first);
    }

    public static Suspects of(Map<Address, Suspicion> all) {
        return new Suspects(
                all.size(),
                all.entrySet().stream()
                        .sorted(Map.Entry.comparingByKey())
                        .limit(NAMED)
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }
}
