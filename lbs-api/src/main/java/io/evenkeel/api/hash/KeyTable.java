package io.evenkeel.api.hash;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import java.util.List;

/** Divides all keys among some endpoints, in proportion to their weights. It does not depend on their order. Immutable. */
public sealed interface KeyTable permits MaglevTable, HashRing {
    /** The place among the addresses of the one that has the key with this {@link XxHash64}. */
    int indexOf(long keyHash);

    /** Takes a few milliseconds. There must be an address, and each needs a positive weight. */
    static KeyTable of(AffinitySettings.Hash hash, List<Address> addresses, int[] weights) {
        return switch (hash) {
            case MAGLEV -> new MaglevTable(addresses, weights);
            case RING -> new HashRing(addresses, weights);
        };
    }
}
