package io.evenkeel.control.zones;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Metric;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.checkpoint.ZonesState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.RoundSignals;
import io.evenkeel.control.signals.Signal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Zone affinity: the slower loop, which decides how much of each zone's traffic goes to the others.
 *
 * <p>Two things can make a zone busy, and each has its own remedy. Its endpoints may be weak or sick, which is for their
 * weights to say; or its clients may be many, which no weight can change. So this measures each zone's
 * <em>intensity</em>, its traffic for each unit of weight, and takes that out of its endpoints' signals. Weights then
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

    /** Whether the published spill may speak of zones that have gone. */
    private boolean renamed;

    // By zone, in order of name. They are empty without affinity.
    private List<String> names = List.of();
    private List<Zone> zones = List.of();
    private double[] demand = {};
    private double[] capacity = {};
    private Spill planned = Spill.none(0);
    private Spill shown = planned;
    private Spill applied = planned;

    /** Carries on from the spill in the table that clients have, if there is one, and from a predecessor's estimates. */
    Zones(ServiceConfig config, Pool side, @Nullable RoutingTable published, ZonesState state) {
        on = config.clients().zoneAffinity();
        follow(config, side);
        if (published != null && !names.isEmpty()) {
            Map<String, Double> weights = published.endpoints().stream()
                    .filter(endpoint ->
                            published.clients().sideOf(endpoint.labels()).equals(side.side()))
                    .collect(Collectors.groupingBy(Endpoint::zone, Collectors.summingDouble(Endpoint::weight)));
            Arrays.setAll(capacity, i -> Math.max(1, weights.getOrDefault(names.get(i), 0.0)));
            normalise(capacity);
            shown = Spill.of(published.spillOf(side.side()), names);
            applied = shown;
            // Spill that even demand does not explain was learned.
            learned = Spill.least(demand, capacity, 1).distance(shown, demand, capacity) > 0.001;
            demand = learned ? shown.presumedDemand(capacity) : demand;
        }
        if (!names.isEmpty() && state.getDemandMap().keySet().equals(Set.copyOf(names))) {
            Arrays.setAll(demand, i -> state.getDemandOrThrow(names.get(i)));
            learned = true;
            opening = state.getOpening();
        }
    }

    void follow(ServiceConfig config, Pool side) {
        boolean affinity = config.clients().zoneAffinity();
        boolean underTraffic =
                affinity && !on && side.members().stream().anyMatch(member -> member.isMeasured(config.metrics()));
        opening = on ? opening : OPENING_ROUNDS;
        on = affinity;
        Map<String, List<Integer>> byName = on
                ? IntStream.range(0, side.size())
                        .boxed()
                        .collect(Collectors.groupingBy(
                                i -> side.members().get(i).zone(),
                                TreeMap::new,
                                Collectors.mapping(i -> side.rows()[i], Collectors.toList())))
                : Map.of();
        if (byName.size() > Limits.ZONES_PER_SERVICE) {
            byName = Map.of();
        }
        List<String> next = List.copyOf(byName.keySet());
        if (!next.equals(names)) {
            rename(next, byName.values().stream().mapToDouble(List::size).toArray());
        }
        for (int i = 0; i < names.size(); i++) {
            zones.get(i).rows = byName.getOrDefault(names.get(i), List.of());
        }
        if (underTraffic) {
            open();
        }
    }

    /** Begins from where clients keep next to nothing at home. */
    void open() {
        opening = 1;
        shown = Spill.least(demand, capacity, 1.0 / OPENING_ROUNDS);
        applied = shown;
    }

    boolean hasLearned() {
        return learned;
    }

    /** Lets a round's time pass. */
    void advance() {
        opening = Math.min(opening + 1, OPENING_ROUNDS);
        applied = names.isEmpty() ? applied : applied.toward(shown, UPTAKE);
    }

    /**
     * Learns from a round's signals, and returns them with each zone's intensity taken out.
     *
     * @param inForce by row, the log of the weight that clients are thought to be using
     */
    RoundSignals learn(
            List<Member> rotation,
            RoundSignals survey,
            double[] inForce,
            double[] warmth,
            Set<Metric> metrics,
            double noise) {
        if (zones.size() < 2) {
            return survey;
        }
        Zone.Facts facts = new Zone.Facts(rotation, survey.signals(), inForce, warmth);
        boolean byRequests = zones.stream().allMatch(zone -> zone.countsRequests(facts));
        double[] weight =
                normalise(zones.stream().mapToDouble(zone -> zone.weight(facts)).toArray());
        double[] traffic = traffic(facts, weight, byRequests);
        double[] intensity = new double[weight.length];
        Arrays.setAll(intensity, i -> Math.log(traffic[i] / weight[i]));
        List<Boolean> quiet = survey.quiet();
        if (!quiet.contains(false)) {
            // The typical endpoint is quiet, too, when one zone has nearly all the traffic.
            if (IntStream.range(0, weight.length)
                    .noneMatch(
                            i -> intensity[i] > FAR_FROM_LEVEL && zones.get(i).isBusy(facts, metrics))) {
                return survey;
            }
            quiet = Collections.nCopies(quiet.size(), false);
        }
        // An assumption that has swamped a zone is worth nothing beside a measurement.
        boolean refuted = !learned && Arrays.stream(intensity).anyMatch(log -> log > FAR_FROM_LEVEL);
        estimate(facts, applied.demand(traffic), refuted, noise);
        return new RoundSignals(discount(facts, intensity, weight, byRequests), survey.baselines(), quiet);
    }

    /** Fits the spill to these weights of the members in rotation, and returns how far it is from the published one. */
    double plan(double[] weights) {
        double renaming = renamed ? 1 : 0;
        if (zones.size() < 2) {
            return renaming;
        }
        for (int i = 0; i < capacity.length; i++) {
            capacity[i] = 0;
            for (int row : zones.get(i).rows) {
                capacity[i] += weights[row];
            }
        }
        planned = Spill.least(demand, normalise(capacity), (double) opening / OPENING_ROUNDS);
        return Math.max(renaming, planned.distance(shown, demand, capacity));
    }

    /** The spill last planned, as a routing table has it. */
    Map<String, Map<String, Double>> planned() {
        return planned.rows(names);
    }

    /** Notes that the planned spill is now the published one. */
    void published() {
        shown = planned;
        renamed = false;
        // Before any traffic is seen, no report can be trailing an earlier spill.
        applied = learned ? applied : shown;
    }

    /** Null without affinity. */
    @Nullable
    Double crossZoneShare() {
        return names.isEmpty() ? null : shown.crossing(demand);
    }

    ZonesState snapshot() {
        ZonesState.Builder state = ZonesState.newBuilder().setOpening(opening);
        for (int i = 0; learned && i < names.size(); i++) {
            state.putDemand(names.get(i), demand[i]);
        }
        return state.build();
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
        renamed = !names.isEmpty();
        names = next;
        zones = names.stream().map(name -> new Zone()).toList();
    }

    /** Each zone's share. One that nobody reports from is taken to have what was expected. */
    private double[] traffic(Zone.Facts facts, double[] weight, boolean byRequests) {
        double[] expected = applied.traffic(demand);
        double[] traffic = new double[weight.length];
        double seen = 0;
        double unseen = 0;
        for (int i = 0; i < traffic.length; i++) {
            traffic[i] = weight[i] * zones.get(i).trafficPerWeight(facts, byRequests);
            expected[i] = Math.max(expected[i], 1e-9);
            seen += Double.isNaN(traffic[i]) ? 0 : traffic[i];
            unseen += Double.isNaN(traffic[i]) ? expected[i] : 0;
        }
        for (int i = 0; i < traffic.length; i++) {
            traffic[i] = Double.isNaN(traffic[i]) ? expected[i] : traffic[i] / seen * Math.max(1e-3, 1 - unseen);
        }
        return normalise(traffic);
    }

    private void estimate(Zone.Facts facts, double[] observed, boolean inFull, double noise) {
        double[] scale = new double[demand.length];
        for (int i = 0; i < demand.length; i++) {
            scale[i] = Math.max(demand[i], capacity[i]);

            double error = (constrainToRange(observed[i], 1 - MAX_DEMAND, MAX_DEMAND) - demand[i]) / scale[i];
            demand[i] += scale[i] * (inFull ? error : zones.get(i).correct(facts, error, noise));
        }
        makeWhole(scale);
        learned = true;
    }

    /**
     * A zone that is swamped has a clipped CPU and long queues, and an idle one shows only its background work. Until
     * spill has brought such a zone near level, its endpoints are compared with each other instead.
     */
    private List<Signal> discount(Zone.Facts facts, double[] intensity, double[] weight, boolean byRequests) {
        double[] trust = new double[weight.length];
        double[] own = new double[weight.length];
        double usual = 0;
        double trusted = 1e-9;
        for (int i = 0; i < own.length; i++) {
            own[i] = zones.get(i).load(facts, intensity[i] > 0);
            trust[i] = Math.exp(-Math.pow(intensity[i] / FAR_FROM_LEVEL, 4));
            if (!Double.isNaN(own[i])) {
                usual += trust[i] * weight[i] * (own[i] - intensity[i]);
                trusted += trust[i] * weight[i];
            }
        }
        List<Signal> signals = new ArrayList<>(facts.signals());
        for (int i = 0; i < own.length; i++) {
            double discount = trust[i] * intensity[i] + (1 - trust[i]) * (own[i] - usual / trusted);
            boolean idle = byRequests && intensity[i] < -2 * FAR_FROM_LEVEL;
            for (int row : zones.get(i).rows) {
                Signal signal = signals.get(row).less(Double.isNaN(discount) ? 0 : discount);
                signals.set(row, idle ? signal.asOld() : signal);
            }
        }
        return signals;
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
