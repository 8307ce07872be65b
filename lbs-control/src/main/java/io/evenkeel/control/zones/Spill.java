package io.evenkeel.control.zones;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where traffic goes under zone affinity. Each zone's clients keep a fraction of theirs at home; the rest is pooled, and
 * each zone takes a fraction of the pool. Zones go by number, and demand, traffic and capacity are shares of the whole.
 * Immutable.
 */
final class Spill {
    /** No zone is left busier than this many times another. Exactly level zones would always be trading a little. */
    static final double BAND = 1.05;

    private static final double LEAST_KEPT = 1e-5;
    private static final double LEAST_SPILLED = 5e-4;
    private static final double DECIMALS = 1e6;
    private static final int BISECTIONS = 40;

    private final double[] keep;
    private final double[] intake;

    private Spill(double[] keep, double[] intake) {
        this.keep = keep;
        this.intake = intake;
        double total = Arrays.stream(intake).sum();
        if (total > 0) {
            Arrays.setAll(intake, zone -> intake[zone] / total);
        }
    }

    static Spill none(int zones) {
        double[] keep = new double[zones];
        Arrays.fill(keep, 1);
        return new Spill(keep, new double[zones]);
    }

    /**
     * The least spill that brings all zones within the band. It finds the water level at which what stands above the
     * band just fills the zones below.
     *
     * @param mostKept the greatest fraction that any zone may keep
     */
    static Spill least(double[] demand, double[] capacity, double mostKept) {
        double[] kept = new double[demand.length];
        double[] room = new double[demand.length];
        double low = 0;
        double high = 1;
        for (int i = 0; i < BISECTIONS; i++) {
            double level = (low + high) / 2;
            double total = 0;
            for (int zone = 0; zone < demand.length; zone++) {
                kept[zone] = Math.min(Math.min(demand[zone], mostKept * demand[zone]), BAND * level * capacity[zone]);
                room[zone] = Math.max(0, level * capacity[zone] - kept[zone]);
                total += kept[zone] + room[zone];
            }
            low = total < 1 ? level : low;
            high = total < 1 ? high : level;
        }
        double[] keep = new double[demand.length];
        for (int zone = 0; zone < keep.length; zone++) {
            double fraction = demand[zone] > 0 ? Math.max(LEAST_KEPT, kept[zone] / demand[zone]) : mostKept;
            keep[zone] = fraction > 1 - LEAST_SPILLED ? 1 : fraction;
        }
        return Arrays.stream(keep).allMatch(fraction -> fraction == 1)
                        || Arrays.stream(room).sum() == 0
                ? none(keep.length)
                : new Spill(keep, room);
    }

    /** The inverse of {@link #rows}. */
    static Spill of(Map<String, Map<String, Double>> rows, List<String> zones) {
        double[] keep = new double[zones.size()];
        double[] intake = new double[zones.size()];
        for (int from = 0; from < keep.length; from++) {
            Map<String, Double> row = rows.getOrDefault(zones.get(from), Map.of(zones.get(from), 1.0));
            keep[from] = Math.max(LEAST_KEPT, row.getOrDefault(zones.get(from), 0.0));
            for (int to = 0; to < keep.length; to++) {
                intake[to] += to == from ? 0 : row.getOrDefault(zones.get(to), 0.0);
            }
        }
        return new Spill(keep, intake);
    }

    /** As a routing table has it. A zone that keeps everything has no row. */
    Map<String, Map<String, Double>> rows(List<String> zones) {
        Map<String, Map<String, Double>> rows = new HashMap<>();
        for (int from = 0; from < keep.length; from++) {
            for (int to = 0; to < keep.length && keep[from] < 1; to++) {
                double fraction = (1 - keep[from]) * intake[to] + (to == from ? keep[from] : 0);
                if (fraction * DECIMALS >= 0.5) {
                    rows.computeIfAbsent(zones.get(from), zone -> new HashMap<>())
                            .put(zones.get(to), Math.round(fraction * DECIMALS) / DECIMALS);
                }
            }
        }
        return rows;
    }

    /** The traffic that each zone serves. */
    double[] traffic(double[] demand) {
        double pool = pool(demand);
        double[] traffic = new double[keep.length];
        Arrays.setAll(traffic, zone -> keep[zone] * demand[zone] + intake[zone] * pool);
        return traffic;
    }

    /** The inverse of {@link #traffic}. */
    double[] demand(double[] traffic) {
        double sent = 0;
        double echo = 1;
        for (int zone = 0; zone < keep.length; zone++) {
            sent += traffic[zone] * (1 / keep[zone] - 1);
            echo += intake[zone] * (1 / keep[zone] - 1);
        }
        double pool = sent / echo;
        double[] demand = new double[keep.length];
        Arrays.setAll(demand, zone -> (traffic[zone] - intake[zone] * pool) / keep[zone]);
        return demand;
    }

    /** The demand for which {@link #least} would have chosen this. */
    double[] presumedDemand(double[] capacity) {
        double[] traffic = new double[keep.length];
        Arrays.setAll(
                traffic, zone -> capacity[zone] * (keep[zone] < 1 ? BAND : intake[zone] > 0 ? 1 : Math.sqrt(BAND)));
        double total = Arrays.stream(traffic).sum();
        Arrays.setAll(traffic, zone -> traffic[zone] / total);
        return demand(traffic);
    }

    /** The fraction of all demand that leaves its zone. */
    double crossing(double[] demand) {
        double crossing = 0;
        double total = 0;
        for (int zone = 0; zone < keep.length; zone++) {
            crossing += Math.max(0, demand[zone]) * (1 - keep[zone]) * (1 - intake[zone]);
            total += Math.max(0, demand[zone]);
        }
        return total > 0 ? crossing / total : 0;
    }

    /** The most that any zone's own traffic, or its intake, differs between the two, relative to its capacity. */
    double distance(Spill other, double[] demand, double[] capacity) {
        double pool = pool(demand);
        double otherPool = other.pool(demand);
        double most = 0;
        for (int zone = 0; zone < keep.length; zone++) {
            double own = Math.abs(demand[zone] * (keep[zone] - other.keep[zone]));
            double taken = Math.abs(intake[zone] * pool - other.intake[zone] * otherPool);
            most = Math.max(most, Math.max(own, taken) / capacity[zone]);
        }
        return most;
    }

    Spill toward(Spill other, double fraction) {
        double[] nextKeep = new double[keep.length];
        double[] nextIntake = new double[keep.length];
        Arrays.setAll(nextKeep, zone -> keep[zone] + fraction * (other.keep[zone] - keep[zone]));
        Arrays.setAll(nextIntake, zone -> intake[zone] + fraction * (other.intake[zone] - intake[zone]));
        return new Spill(nextKeep, nextIntake);
    }

    private double pool(double[] demand) {
        double pool = 0;
        for (int zone = 0; zone < keep.length; zone++) {
            pool += (1 - keep[zone]) * demand[zone];
        }
        return pool;
    }
}
