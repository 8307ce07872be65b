package io.evenkeel.control.zones;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.evenkeel.api.Metric;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.checkpoint.ZonesState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.pools.Pools;
import io.evenkeel.control.signals.RoundSignals;
import io.evenkeel.control.signals.Signal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A service's {@link Zones}: one for each side of a split, since each side's endpoints lie otherwise, and every client owes each
 * side its share. Without a split there is only the rest.
 */
public final class ZoneAffinity {
    private final Map<String, Zones> bySide = new TreeMap<>();

    /** Carries on from the table that clients have, if there is one, and from a predecessor's estimates for each side. */
    public ZoneAffinity(
            ServiceConfig config, Pools pools, @Nullable RoutingTable published, Map<String, ZonesState> states) {
        for (Pool side : sides(pools)) {
            bySide.put(
                    side.side(),
                    new Zones(
                            config,
                            side,
                            published,
                            states.getOrDefault(side.side(), ZonesState.getDefaultInstance())));
        }
    }

    /** A new side has the same clients as the others. If it lies in other zones, it must learn where they are. */
    public void follow(ServiceConfig config, Pools pools) {
        List<ZonesState> known = bySide.values().stream()
                .filter(Zones::hasLearned)
                .map(Zones::snapshot)
                .toList();
        bySide.keySet().retainAll(Lists.transform(sides(pools), Pool::side));
        for (Pool side : sides(pools)) {
            Zones zones = bySide.get(side.side());
            if (zones != null) {
                zones.follow(config, side);
                continue;
            }
            zones = new Zones(config, side, null, known.isEmpty() ? ZonesState.getDefaultInstance() : known.get(0));
            if (!known.isEmpty() && !zones.hasLearned()) {
                zones.open();
            }
            bySide.put(side.side(), zones);
        }
    }

    /** Lets a round's time pass. */
    public void advance() {
        bySide.values().forEach(Zones::advance);
    }

    /**
     * Learns from a round's signals, and returns them with each zone's intensity taken out.
     *
     * @param inForce by row, the log of the weight that clients are thought to be using
     */
    public RoundSignals learn(
            List<Member> rotation,
            Pools pools,
            RoundSignals survey,
            double[] inForce,
            double[] warmth,
            Set<Metric> metrics,
            double noise) {
        List<Signal> signals = survey.signals();
        List<Boolean> quiet = new ArrayList<>(survey.quiet());
        for (Map.Entry<String, Zones> side : bySide.entrySet()) {
            List<Integer> own = IntStream.range(0, quiet.size())
                    .filter(p -> pools.levelled().get(p).side().equals(side.getKey()))
                    .boxed()
                    .toList();
            RoundSignals seen = new RoundSignals(
                    signals, Lists.transform(own, survey.baselines()::get), Lists.transform(own, survey.quiet()::get));
            RoundSignals learned = side.getValue().learn(rotation, seen, inForce, warmth, metrics, noise);
            signals = learned.signals();
            for (int i = 0; i < own.size(); i++) {
                quiet.set(own.get(i), learned.quiet().get(i));
            }
        }
        return new RoundSignals(signals, survey.baselines(), quiet);
    }

    /** Fits the spill to these weights of the members in rotation, and returns how far it is from the published one. */
    public double plan(double[] weights) {
        double move = 0;
        for (Zones zones : bySide.values()) {
            move = Math.max(move, zones.plan(weights));
        }
        return move;
    }

    /** A side's spill as last planned, in the form of a routing table. */
    public Map<String, Map<String, Double>> planned(String side) {
        Zones zones = bySide.get(side);
        return zones == null ? Map.of() : zones.planned();
    }

    /** Notes that the planned spill is now the published one. */
    public void published() {
        bySide.values().forEach(Zones::published);
    }

    /** Null without affinity. */
    public @Nullable Double crossZoneShare(Shares shares) {
        Double all = null;
        for (Map.Entry<String, Zones> side : bySide.entrySet()) {
            Double crossing = side.getValue().crossZoneShare();
            if (crossing != null) {
                all = Objects.requireNonNullElse(all, 0.0) + shares.of(side.getKey()) * crossing;
            }
        }
        return all;
    }

    public Map<String, ZonesState> snapshot() {
        return Maps.transformValues(bySide, Zones::snapshot);
    }

    private static List<Pool> sides(Pools pools) {
        return pools.sides().isEmpty() ? List.of(Pool.empty(SplitSettings.REST)) : pools.sides();
    }
}
