package io.evenkeel.api;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import java.util.Map;

/**
 * How an owner has divided a service's traffic between pools.
 *
 * @param sides under a split, those that have endpoints. Their shares add up to 1, and their rows' weights are in that proportion.
 * @param overflow by datacenter, the fraction that it gets of the weights which would have stayed at home
 */
public record Shares(Map<String, Side> sides, Map<String, Double> overflow) {
    public static final Shares NONE = new Shares(Map.of(), Map.of());

    public Shares {
        sides = ImmutableSortedMap.copyOf(sides);
        overflow = ImmutableSortedMap.copyOf(overflow);
    }

    /**
     * One side of a split.
     *
     * @param share at 0, only a client that asks for the side by its label reaches it
     * @param cutBecause why it was cut back to a probing share; empty if it was not
     * @param spill as {@link RoutingTable#spill} has it, which is where that of the rest is
     */
    public record Side(double share, String cutBecause, Map<String, Map<String, Double>> spill) {
        public Side {
            spill = sorted(spill);
        }
    }

    /** A side's share. Without a split, the rest has it all. */
    public double of(String side) {
        Side known = sides.get(side);
        return known != null ? known.share() : sides.isEmpty() ? 1 : 0;
    }

    public Shares withOverflow(Map<String, Double> other) {
        return new Shares(sides, other);
    }

    static Map<String, Map<String, Double>> sorted(Map<String, Map<String, Double>> spill) {
        return ImmutableSortedMap.copyOf(
                Maps.transformValues(spill, row -> ImmutableSortedMap.<String, Double>copyOf(row)));
    }
}
