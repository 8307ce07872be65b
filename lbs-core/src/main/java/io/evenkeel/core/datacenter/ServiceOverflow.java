package io.evenkeel.core.datacenter;

import com.google.common.collect.Maps;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.overflow.Overflow;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.OverflowStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Gives one service's {@link Overflow} the word of the other datacenters. Guarded by its loop's monitor. */
public final class ServiceOverflow {
    private final String service;
    private final PeerDatacenters peers;
    private final Executor inLoop;
    private final Overflow overflow;
    private Map<String, Double> weights;

    /** @param last the table that the last owner left */
    public ServiceOverflow(
            String service,
            String datacenter,
            @Nullable RoutingTable last,
            Balancer balancer,
            PeerDatacenters peers,
            Executor inLoop) {
        this.service = service;
        this.peers = peers;
        this.inLoop = inLoop;
        weights = last == null ? Map.of() : last.shares().overflow();
        overflow = new Overflow(datacenter, weights, weights.isEmpty() ? 1 : balancer.heard());
    }

    public void configure(ClientSettings settings) {
        overflow.configure(settings.overflow());
        weights = Map.copyOf(Maps.filterKeys(weights, overflow.receivers()::contains));
    }

    /** Takes any round. One that was due also asks for the loads that the next will use. */
    public void round(Balancer balancer, boolean due, Map<String, List<Endpoint>> remote, long now) {
        if (overflow.receivers().isEmpty()) {
            return;
        }
        if (due) {
            overflow.step(
                    balancer.load(now),
                    Maps.filterValues(remote, endpoints -> !endpoints.isEmpty()).keySet(),
                    now);
            for (String receiver : overflow.receivers()) {
                peers.askLoad(receiver, service, load -> inLoop.execute(() -> overflow.hear(receiver, load, now)));
            }
        }
        weights = overflow.asWeights(balancer.heard());
    }

    /** This datacenter's answer to that question. */
    public DatacenterLoad load(Balancer balancer, long now) {
        return overflow.describe(balancer.load(now));
    }

    /** As a table has them. */
    public Map<String, Double> shares() {
        return weights;
    }

    public Optional<OverflowStatus> status() {
        return overflow.status();
    }
}
