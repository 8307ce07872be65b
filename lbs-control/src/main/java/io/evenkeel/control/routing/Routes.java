package io.evenkeel.control.routing;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.ImmutableIntArray;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.EndpointGroup.Reach;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * One version of a routing table, narrowed by a selector, as the clients of one datacenter see it. Immutable.
 *
 * <p>Which endpoints a client gets depends only on membership and on which pools have a share, so weights and spill can change all day without costing
 * it a connection.
 */
public final class Routes {
    /** Large enough that rounding loses nothing, and well within the 32 bits that clients sum weights in. */
    private static final double TOTAL_WEIGHT = 1e9;

    /** The part of a subset that lies in other zones, to take spill, and to stand in if the client's own zone dies. */
    private static final double FAR_CLAIM = 0.4;

    /** How many endpoints the clients of one zone take from each group. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Plan(List<EndpointGroup> groups, int[] sizes) {}

    private final int subset;

    /** A client that had only one endpoint of a side would give weights no say in it. */
    private final int leastOfGroup;

    private final List<RoutedPool> pools;
    private final int endpoints;

    /** By pool; empty if every client gets every endpoint. */
    private final IdentityHashMap<RoutedPool, Subsets> subsets = new IdentityHashMap<>();

    /** By the zone of a class. */
    private final Map<String, Plan> plans = new HashMap<>();

    public Routes(RoutingTable table, String datacenter, Selector selector) {
        this(new IndexedTable(table), datacenter, selector);
    }

    public Routes(IndexedTable indexed, String datacenter, Selector selector) {
        this(
                RoutedPool.of(indexed, datacenter, selector),
                indexed.table().clients().subset().orElse(Integer.MAX_VALUE),
                indexed.table().clients().split().isPresent() ? 2 : 1);
    }

    private Routes(List<RoutedPool> pools, int subset, int leastOfGroup) {
        this.pools = pools;
        endpoints = pools.stream().mapToInt(pool -> pool.endpoints().size()).sum();
        this.subset = subset;
        this.leastOfGroup = leastOfGroup;
        plans.put("", plan(""));
        pools.forEach(pool -> pool.zones().keySet().forEach(zone -> plans.computeIfAbsent(zone, same -> plan(zone))));
        if (endpoints > subset) {
            pools.forEach(pool -> subsets.put(pool, new Subsets(pool)));
        }
    }

    /** For clients that cannot take more than this many endpoints. Half of them are kept for what overflows. */
    public Routes limitedTo(int most) {
        return endpoints <= most || subset <= most / 2 ? this : new Routes(pools, most / 2, leastOfGroup);
    }

    /** With subsets, this takes a nanosecond or two for each endpoint. */
    public ClientClass classOf(String nodeId, String zone) {
        String near = plans.containsKey(zone) ? zone : "";
        if (subsets.isEmpty()) {
            return new ClientClass(near, ImmutableIntArray.of());
        }
        long client = Subsets.hash(nodeId);
        Plan plan = Objects.requireNonNull(plans.get(near));
        ImmutableIntArray.Builder rows =
                ImmutableIntArray.builder(Arrays.stream(plan.sizes()).sum());
        for (int i = 0; i < plan.sizes().length; i++) {
            EndpointGroup group = plan.groups().get(i);
            rows.addAll(Objects.requireNonNull(subsets.get(group.pool())).choose(client, plan.sizes()[i], group));
        }
        return new ClientClass(near, rows.build());
    }

    /** {@code clients} must come from {@link #classOf} of these routes, or of some that differ only in weights and spill. */
    public Assignment assign(ClientClass clients) {
        Plan plan = Objects.requireNonNull(plans.get(clients.zone()));
        List<Target> first = new ArrayList<>();
        List<Target> standby = new ArrayList<>();
        for (int i = 0, from = 0; i < plan.groups().size(); from += plan.sizes()[i++]) {
            EndpointGroup group = plan.groups().get(i);
            RoutedPool to = group.pool();
            List<Endpoint> chosen = clients.isShared()
                    ? group.endpoints()
                    : Lists.transform(
                            clients.subset()
                                    .subArray(from, from + plan.sizes()[i])
                                    .asList(),
                            to.endpoints()::get);
            if (plan.groups().size() == 1) {
                chosen.forEach(endpoint -> first.add(new Target(endpoint, to.datacenter(), endpoint.weight())));
            } else if (group.reach() == Reach.ALL) {
                spread(to, 1, chosen, Endpoint::weight, first);
            } else if (group.reach() == Reach.NEAR) {
                spread(to, 1 - to.spilled(clients.zone()), chosen, Endpoint::weight, first);
            } else {
                spill(to, clients.zone(), chosen, first, standby);
            }
        }
        return new Assignment(
                Stream.of(first, standby).filter(targets -> !targets.isEmpty()).toList());
    }

    /** What overflows gets entries beyond the subset, so that a surge costs no client a connection at home. */
    private Plan plan(String zone) {
        List<EndpointGroup> fixed = new ArrayList<>();
        List<EndpointGroup> extra = new ArrayList<>();
        for (RoutedPool to : pools) {
            boolean zoned = !zone.isEmpty() && to.zones().containsKey(zone);
            for (Reach reach : zoned ? List.of(Reach.NEAR, Reach.FAR) : List.of(Reach.ALL)) {
                (to.fixedShare() > 0 ? fixed : extra)
                        .add(new EndpointGroup(
                                to,
                                reach,
                                zone,
                                to.endpoints().stream()
                                        .filter(endpoint -> reach.covers(zone, endpoint.zone()))
                                        .toList()));
            }
        }
        double[] claims = fixed.stream()
                .mapToDouble(group -> group.pool().fixedShare()
                        * switch (group.reach()) {
                            case ALL -> 1;
                            case NEAR -> 1 - FAR_CLAIM;
                            case FAR -> FAR_CLAIM;
                        })
                .toArray();
        double[] bySize =
                extra.stream().mapToDouble(group -> group.endpoints().size()).toArray();
        return new Plan(
                ImmutableList.copyOf(Iterables.concat(fixed, extra)),
                Ints.concat(
                        EndpointGroup.apportion(subset, leastOfGroup, fixed, claims),
                        EndpointGroup.apportion(subset, leastOfGroup, extra, bySize)));
    }

    int endpoints() {
        return endpoints;
    }

    /** Endpoints of other zones take what their zones are due, and stand by if that is nothing. */
    private static void spill(
            RoutedPool to, String zone, List<Endpoint> far, List<Target> first, List<Target> standby) {
        Map<String, Double> row = to.spill().getOrDefault(zone, Map.of());
        double spilled = to.spilled(zone);
        List<Endpoint> takers = new ArrayList<>();
        List<Endpoint> idle = new ArrayList<>();
        far.forEach(endpoint -> (row.getOrDefault(endpoint.zone(), 0.0) > 0 ? takers : idle).add(endpoint));
        if (takers.isEmpty() && spilled > 0) {
            // A small subset missed those zones. The ones that it has will pass the excess on by spilling in turn.
            spread(to, spilled, idle, Endpoint::weight, first);
            return;
        }
        spread(
                to,
                spilled,
                takers,
                endpoint -> row.getOrDefault(endpoint.zone(), 0.0)
                        * endpoint.weight()
                        / to.zones().getOrDefault(endpoint.zone(), 1.0),
                first);
        idle.forEach(endpoint -> standby.add(new Target(endpoint, to.datacenter(), endpoint.weight())));
    }

    private static void spread(
            RoutedPool to,
            double fraction,
            List<Endpoint> endpoints,
            ToDoubleFunction<Endpoint> weight,
            List<Target> targets) {
        double scale = TOTAL_WEIGHT
                * to.share()
                * fraction
                / endpoints.stream().mapToDouble(weight).sum();
        for (Endpoint endpoint : endpoints) {
            targets.add(new Target(
                    endpoint, to.datacenter(), (int) Math.max(1, Math.round(scale * weight.applyAsDouble(endpoint)))));
        }
    }
}
