package io.evenkeel.control.capacity;

import io.evenkeel.api.CapacitySettings.Survive;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * How many endpoints hold a demand, after a loss. Demand and sizes are in mean endpoints.
 *
 * <p>Nobody says which endpoints will go or come. So a number of them is taken to hold two standard deviations less than as
 * many drawn at random would, but no less than the smallest do.
 */
final class Sizing {
    private static final double DEVIATIONS = 2;

    /** Zones count as even while the largest is within this factor of what dealing out the endpoints would give it. */
    private static final double EVEN = 1.05;

    /** An absurd demand gets this answer, and not an overflow. */
    private static final int MOST = 10_000_000;

    private final int count;
    private final Survive survive;

    /** At each index, the sum of that many of the smallest. */
    private final double[] smallest;

    private final double deviation;
    private final int zones;

    /** The size of the largest thing that may be lost. */
    private final double loss;

    /**
     * @param sizes relative to one another; at least one is above zero
     * @param zoneNames of the same endpoints; empty for one that is in none
     */
    Sizing(double[] sizes, String[] zoneNames, Survive wanted) {
        count = sizes.length;
        double mean = Arrays.stream(sizes).sum() / count;
        Map<String, Mean> byZone = new HashMap<>();
        for (int i = 0; i < count; i++) {
            if (wanted == Survive.ZONE && !zoneNames[i].isEmpty()) {
                byZone.computeIfAbsent(zoneNames[i], zone -> new Mean()).add(sizes[i] / mean);
            }
        }
        zones = byZone.size();
        survive = wanted == Survive.ZONE && zones < 2 ? Survive.ENDPOINT : wanted;
        double[] sorted = sizes.clone();
        Arrays.sort(sorted);
        smallest = new double[count + 1];
        double squares = 0;
        for (int i = 0; i < count; i++) {
            double size = sorted[i] / mean;
            smallest[i + 1] = smallest[i] + size;
            squares += (size - 1) * (size - 1);
        }
        deviation = Math.sqrt(squares / count);
        loss = switch (survive) {
            case ZONE -> byZone.values().stream().mapToDouble(Mean::sum).max().orElseThrow();
            case ENDPOINT -> sorted[count - 1] / mean;
            case NONE -> 0;
        };
    }

    /** What is in fact allowed for. */
    Survive survive() {
        return survive;
    }

    /** What the present endpoints hold after the loss. */
    double surviving() {
        return Math.max(0, count - loss);
    }

    /** It is above the present number exactly if that does not survive. One endpoint is always left. */
    int needed(double demand) {
        boolean enough = demand <= surviving() && surviving() > 0;
        int tooFew = enough ? 0 : count;
        int needed = enough ? count : MOST;
        while (needed - tooFew > 1) {
            int middle = (tooFew + needed) >>> 1;
            int left = middle - lost(middle);
            if (left >= 1 && holds(left) >= demand) {
                needed = middle;
            } else {
                tooFew = middle;
            }
        }
        return needed;
    }

    /** The part of a fleet of this size that is left after the loss. */
    double kept(int endpoints) {
        return endpoints == count ? surviving() / count : Math.max(0, holds(endpoints - lost(endpoints))) / endpoints;
    }

    /** Even zones stay even. Uneven ones shrink in proportion, and grow by filling the smaller. */
    private int lost(int endpoints) {
        if (survive != Survive.ZONE) {
            return survive == Survive.ENDPOINT ? 1 : 0;
        }
        int dealt = (endpoints + zones - 1) / zones;
        boolean even = loss <= EVEN * Math.ceil((double) count / zones);
        return even ? dealt : Math.max(dealt, (int) Math.ceil(loss * Math.min(endpoints, count) / count - 1e-9));
    }

    private double holds(int endpoints) {
        if (endpoints >= count) {
            int added = endpoints - count;
            return count + Math.max(added * smallest[1], added - DEVIATIONS * deviation * Math.sqrt(added));
        }
        double drawn = Math.sqrt((double) endpoints * (count - endpoints) / Math.max(1, count - 1));
        return Math.max(smallest[endpoints], endpoints - DEVIATIONS * deviation * drawn);
    }
}
