package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

import io.evenkeel.api.Limits;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Zone affinity: the slower loop, which decides how much of each zone's traffic goes to the others.
 *
 * <p>Two things can make a zone busy, and each has its own remedy. Its endpoints may be weak or sick, which is for their
 * weights to say; or its clients may be many, which no weight can change. So this measures each zone's
 * <em>intensity</em>, its traffic for each unit of weight, and takes that out of its endpoints' levels. Weights then
 * stand for capacity across the whole fleet, as they do without affinity. From the same measurement it estimates the
 * demand of each zone's clients, and {@link Spill} fits demand to capacity. A change of capacity is thus answered in the
 * very table that brings it.
 */
final class Zones {
    /** Switched on under traffic, affinity comes in over this many rounds, so that demand is known before it bites. */
    private static final int OPENING_ROUNDS = 24;

    /** Without counts of requests, weak hardware passes for demand, and the estimate may rightly leave 0 to 1. */
    private static final double MAX_DEMAND = 2;

    /** The log of an intensity at which a zone's load says little about its capacity. */
    private static final double FAR_FROM_LEVEL = 0.4;

    /** Each round, reports are assumed to come this much of the way to showing the published spill. */
    private static final double UPTAKE = 0.4;

    private boolean on;
    private int opening = OPENING_ROUNDS;

    /** Until something is learned, clients are taken to be spread evenly over the zones. */
    private boolean learned;

    // By zone, in order of name. They are empty without affinity.
    private List<String> names = List.of();
    private List<Zone> zones = List.of();
    private double[] demand = {};
    private double[] capacity = {};
    private Spill planned = Spill.none(0);
    private Spill shown = planned;
    private Spill applied = planned;

    boolean isOn() {
        return on;
    }

    void seat(boolean affinity, List<Member> rotation) {
        boolean underTraffic = affinity && !on && rotation.stream().anyMatch(Member::isMeasured);
        opening = underTraffic ? 1 : on ? opening : OPENING_ROUNDS;
        on = affinity;
        Map<String, List<Member>> byName = on
                ? rotation.stream().collect(Collectors.groupingBy(Member::zone, TreeMap::new, Collectors.toList()))
                : Map.of();
        if (byName.size() > Limits.ZONES_PER_SERVICE) {
            byName = Map.of();
        }
        List<String> next = List.copyOf(byName.keySet());
        if (!next.equals(names)) {
            rename(next, byName.values().stream().mapToDouble(List::size).toArray());
        }
        for (int i = 0; i < names.size(); i++) {
            zones.get(i).rows = Ledger.rows(byName.getOrDefault(names.get(i), List.of()));
        }
        if (underTraffic) {
            // So far clients have kept next to nothing at home.
            shown = Spill.least(demand, capacity, 1.0 / OPENING_ROUNDS);
            applied = shown;
        }
    }

    /** Carries on from the previous owner's table, whose endpoints are seated. */
    void restore(Ledger ledger, Map<String, Map<String, Double>> rows) {
        Arrays.setAll(capacity, i -> zones.get(i).weight(ledger));
        normalise(capacity);
        shown = Spill.of(rows, names);
        applied = shown;
        // Spill that even demand does not explain was learned.
        learned = Spill.least(demand, capacity, 1).distance(shown, demand, capacity) > 0.001;
        demand = learned ? shown.presumedDemand(capacity) : demand;
    }

    /** Lets a round's time pass. */
    void advance() {
        opening = Math.min(opening + 1, OPENING_ROUNDS);
        applied = names.isEmpty() ? applied : applied.toward(shown, UPTAKE);
    }

    /**
     * Learns from the levels just measured, and takes each zone's intensity out of them.
     *
     * @param enough whether the fleet as a whole has traffic enough to learn from
     * @param isBusy the same question of some rows, for when one zone has nearly all the traffic
     * @return whether there was enough
     */
    boolean learn(Ledger ledger, boolean enough, Predicate<int[]> isBusy, double noise) {
        if (zones.size() < 2) {
            return enough;
        }
        boolean byRequests = zones.stream().allMatch(zone -> zone.countsRequests(ledger));
        double[] weight = normalise(
                zones.stream().mapToDouble(zone -> zone.weight(ledger)).toArray());
        double[] traffic = traffic(ledger, weight, byRequests);
        double[] intensity = new double[weight.length];
        boolean swamped = false;
        for (int i = 0; i < weight.length; i++) {
            intensity[i] = Math.log(traffic[i] / weight[i]);
            swamped |= !enough && intensity[i] > FAR_FROM_LEVEL && isBusy.test(zones.get(i).rows);
        }
        if (!enough && !swamped) {
            return false;
        }
        // An assumption that has swamped a zone is worth nothing beside a measurement.
        boolean refuted = !learned && Arrays.stream(intensity).anyMatch(log -> log > FAR_FROM_LEVEL);
        estimate(ledger, applied.demand(traffic), refuted, noise);
        discount(ledger, intensity, weight, byRequests);
        return true;
    }

    /** Fits the spill to these weights of the members in rotation, and returns how far it is from the published one. */
    double plan(double[] weights) {
        if (zones.size() < 2) {
            return 0;
        }
        for (int i = 0; i < capacity.length; i++) {
            capacity[i] = 0;
            for (int row : zones.get(i).rows) {
                capacity[i] += weights[row];
            }
        }
        planned = Spill.least(demand, normalise(capacity), (double) opening / OPENING_ROUNDS);
        return planned.distance(shown, demand, capacity);
    }

    /** Whether these rows speak only of zones that are here. */
    boolean covers(Map<String, Map<String, Double>> rows) {
        return rows.values().stream().allMatch(row -> names.containsAll(row.keySet()));
    }

    /** The planned spill, which the caller must publish. */
    Map<String, Map<String, Double>> show() {
        shown = planned;
        // Before any traffic is seen, no report can be trailing an earlier spill.
        applied = learned ? applied : shown;
        return shown.rows(names);
    }

    /** Null without affinity. */
    @Nullable
    Double crossZoneShare() {
        return names.isEmpty() ? null : shown.crossing(demand);
    }

    void carry(Checkpoint checkpoint) {
        on = checkpoint.flag(on);
        opening = checkpoint.number(opening);
        learned = checkpoint.flag(learned);
        names = checkpoint.list(names, "", checkpoint::text);
        zones = checkpoint.isReading() ? newZones() : zones;
        zones.forEach(zone -> zone.carry(checkpoint));
        demand = checkpoint.numbers(demand);
        capacity = checkpoint.numbers(capacity);
        planned = planned.carry(checkpoint);
        shown = shown.carry(checkpoint);
        applied = applied.carry(checkpoint);
    }

    /** The clients of a zone that has gone are spread over the others by capacity, and come back the same way. */
    private void rename(List<String> next, double[] sizes) {
        // Endpoints without a zone have no clients of their own.
        double even = 1.0 / Math.max(1, next.size() - (next.contains("") ? 1 : 0));
        learned &= next.stream().anyMatch(names::contains);
        double[] before = demand;
        demand = new double[next.size()];
        capacity = normalise(sizes);
        double[] giving = new double[next.size()];
        for (int i = 0; i < demand.length; i++) {
            int was = learned ? names.indexOf(next.get(i)) : -1;
            demand[i] = was >= 0 ? before[was] : next.get(i).isEmpty() ? 0 : even;
            giving[i] = was >= 0 || !learned ? capacity[i] : 0;
        }
        makeWhole(giving);
        shown = Spill.of(shown.rows(names), next);
        applied = shown;
        planned = Spill.none(next.size());
        names = next;
        zones = newZones();
    }

    private List<Zone> newZones() {
        return names.stream().map(name -> new Zone()).toList();
    }

    /** Each zone's share. One that nobody reports from is taken to have what was expected. */
    private double[] traffic(Ledger ledger, double[] weight, boolean byRequests) {
        double[] expected = applied.traffic(demand);
        double[] traffic = new double[weight.length];
        double seen = 0;
        double unseen = 0;
        for (int i = 0; i < traffic.length; i++) {
            traffic[i] = weight[i] * zones.get(i).trafficPerWeight(ledger, byRequests);
            expected[i] = Math.max(expected[i], 1e-9);
            seen += Double.isNaN(traffic[i]) ? 0 : traffic[i];
            unseen += Double.isNaN(traffic[i]) ? expected[i] : 0;
        }
        for (int i = 0; i < traffic.length; i++) {
            traffic[i] = Double.isNaN(traffic[i]) ? expected[i] : traffic[i] / seen * Math.max(1e-3, 1 - unseen);
        }
        return normalise(traffic);
    }

    private void estimate(Ledger ledger, double[] observed, boolean inFull, double noise) {
        double[] scale = new double[demand.length];
        for (int i = 0; i < demand.length; i++) {
            scale[i] = Math.max(demand[i], capacity[i]);

            double error = (clamp(observed[i], 1 - MAX_DEMAND, MAX_DEMAND) - demand[i]) / scale[i];
            demand[i] += scale[i] * (inFull ? error : zones.get(i).correct(ledger, error, noise));
        }
        makeWhole(scale);
        learned = true;
    }

    /**
     * A zone that is swamped has a clipped CPU and long queues, and an idle one shows only its background work. Until
     * spill has brought such a zone near level, its endpoints are compared with each other instead.
     */
    private void discount(Ledger ledger, double[] intensity, double[] weight, boolean byRequests) {
        double[] trust = new double[weight.length];
        double[] own = new double[weight.length];
        double usual = 0;
        double trusted = 1e-9;
        for (int i = 0; i < own.length; i++) {
            own[i] = zones.get(i).level(ledger, intensity[i] > 0);
            trust[i] = Math.exp(-Math.pow(intensity[i] / FAR_FROM_LEVEL, 4));
            if (!Double.isNaN(own[i])) {
                usual += trust[i] * weight[i] * (own[i] - intensity[i]);
                trusted += trust[i] * weight[i];
            }
        }
        for (int i = 0; i < own.length; i++) {
            double discount = trust[i] * intensity[i] + (1 - trust[i]) * (own[i] - usual / trusted);
            boolean idle = byRequests && intensity[i] < -2 * FAR_FROM_LEVEL;
            for (int row : zones.get(i).rows) {
                ledger.readings.level[row] -= Double.isNaN(discount) ? 0 : discount;
                ledger.readings.busy[row] -= Double.isNaN(discount) ? 0 : discount;
                ledger.readings.fresh[row] &= !idle;
            }
        }
    }

    /** Makes demand add up to 1, by adding to each zone in these proportions. */
    private void makeWhole(double[] proportions) {
        double each =
                (1 - Arrays.stream(demand).sum()) / Arrays.stream(proportions).sum();
        Arrays.setAll(demand, i -> demand[i] + each * proportions[i]);
    }

    private static double[] normalise(double[] shares) {
        double total = Arrays.stream(shares).sum();
        Arrays.setAll(shares, i -> shares[i] / total);
        return shares;
    }
}
