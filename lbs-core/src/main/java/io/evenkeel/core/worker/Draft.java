package io.evenkeel.core.worker;

import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.control.membership.Receipt;
import io.evenkeel.sources.SourceSubscription;
import io.evenkeel.sources.kubernetes.Annotations;
import io.evenkeel.sources.orca.OrcaFeed;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The table that a service should have. It joins the {@link Balancer} to what feeds it from outside: discovery, operators'
 * drains and other datacenters. Guarded by its loop's monitor.
 */
final class Draft implements AutoCloseable {
    private final Workshop shop;
    private final Consumer<Runnable> inLoop;
    private final OrcaFeed orca;
    private final Map<String, List<Endpoint>> remote = new HashMap<>();
    private final Map<String, Feed> peers = new HashMap<>();

    private Balancer balancer;
    private ServiceConfig config;
    /** The endpoints come from a Kubernetes Service's annotation. */
    private boolean annotated;

    private @Nullable Feed discovery;
    private Set<Address> drained = Set.of();
    private @Nullable RoutingTable local;
    private @Nullable RoutingTable table;
    /** Something beside the balancer's own table has changed. */
    private boolean amended;

    /**
     * Call {@link #configure} next.
     *
     * @param inLoop runs a change under the loop's monitor, and then has the loop look at this draft
     */
    Draft(ServiceConfig given, @Nullable RoutingTable last, Workshop shop, Consumer<Runnable> inLoop) {
        annotated = last != null && last.annotated() && Annotations.mayAmend(given);
        config = annotated ? Annotations.amend(given) : given;
        this.shop = shop;
        this.inLoop = inLoop;
        balancer = new Balancer(config, shop.strategies(), last, shop.clock().getAsLong());
        orca = shop.orca().feed(config.service(), report -> inLoop.accept(() -> measured(report)));
        local = last;
        table = last;
        if (last != null) {
            remote.putAll(last.remote());
            orca.inherit(last);
            // The balancer learns who drained these, so that an undrain made while nobody was the owner still counts.
            drained = last.drained();
            balancer.drain(drained);
        }
    }

    void configure(ServiceConfig given, Annotations.Verdict verdict) {
        boolean wasAnnotated = annotated;
        annotated = Annotations.mayAmend(given) && verdict.orElse(wasAnnotated);
        amended |= annotated != wasAnnotated;
        if (wasAnnotated && !annotated && Annotations.mayAmend(given)) {
            // Pods that never report would never expire.
            balancer.list(List.of(), shop.clock().getAsLong());
        }
        ServiceConfig next = annotated ? Annotations.amend(given) : given;
        boolean rediscover = !next.discovery().equals(config.discovery());
        amended |= table != null && !next.clients().equals(table.clients());
        config = next;
        balancer.configure(next, shop.clock().getAsLong());
        if (discovery == null || rediscover) {
            discover();
        }
        followPeers();
        orca.configure(next);
    }

    void retireList() {
        balancer.retireList();
    }

    void drain(Set<Address> addresses) {
        amended |= !addresses.equals(drained);
        drained = addresses;
        balancer.drain(addresses);
    }

    void shards(Set<Map<String, String>> selectors) {
        balancer.shards(selectors);
    }

    Receipt report(Report report, long now) {
        Receipt receipt = balancer.report(report, now);
        if (receipt == Receipt.ACCEPTED) {
            orca.heard(report);
        }
        return receipt;
    }

    Duration untilDue(long now) {
        return amended ? Duration.ZERO : balancer.untilDue(now);
    }

    @SuppressWarnings("ReferenceEquality") // The balancer returns the same object until its table changes.
    Round round(long now) {
        Round round = balancer.round(now);
        if (amended || (round.table() != null && round.table() != local)) {
            local = round.table() == null ? local : round.table();
            RoutingTable next = join();
            table = next == null || next.equals(table) ? table : next;
        }
        amended = false;
        return round;
    }

    /** Null while no endpoint is known anywhere. It is the same object until there is something to write. */
    @Nullable
    RoutingTable table() {
        return table;
    }

    boolean isAnnotated() {
        return annotated;
    }

    ServiceStatus status() {
        return balancer.status(shop.clock().getAsLong());
    }

    ServiceStatus summary() {
        return balancer.summary(shop.clock().getAsLong());
    }

    Optional<Explanation> explain(Address address) {
        return balancer.explain(address, shop.clock().getAsLong());
    }

    ByteString checkpoint() {
        return balancer.checkpoint(shop.clock().getAsLong());
    }

    boolean resume(ByteString checkpoint) {
        Optional<Balancer> resumed = Balancer.resume(
                config, shop.strategies(), local, checkpoint, shop.clock().getAsLong());
        balancer = resumed.orElse(balancer);
        return resumed.isPresent();
    }

    @Override
    public void close() {
        if (discovery != null) {
            discovery.close();
        }
        peers.values().forEach(Feed::close);
        orca.close();
    }

    private void measured(Report report) {
        if (orca.wants(report.address())) {
            var unused = balancer.report(report, shop.clock().getAsLong());
        }
    }

    private @Nullable RoutingTable join() {
        if (local != null) {
            return new RoutingTable(
                    config.service(), config.clients(), local.endpoints(), local.spill(), remote, drained, annotated);
        }
        boolean known = table != null || remote.values().stream().anyMatch(endpoints -> !endpoints.isEmpty());
        return known
                ? new RoutingTable(config.service(), config.clients(), List.of(), Map.of(), remote, drained, annotated)
                : null;
    }

    private void discover() {
        if (discovery != null) {
            discovery.close();
        }
        Feed feed = new Feed();
        discovery = feed;
        feed.subscription = shop.endpoints()
                .follow(
                        config.service(),
                        config.discovery(),
                        table == null ? List.of() : table.endpoints(),
                        found -> feed.apply(() -> {
                            balancer.list(found, shop.clock().getAsLong());
                            orca.list(found);
                        }));
    }

    private void followPeers() {
        Set<String> wanted =
                new HashSet<>(config.clients().splitFrom(shop.datacenter()).keySet());
        wanted.remove(shop.datacenter());
        amended |= remote.keySet().retainAll(wanted);
        peers.forEach((datacenter, feed) -> {
            if (!wanted.contains(datacenter)) {
                feed.close();
            }
        });
        peers.keySet().retainAll(wanted);
        wanted.removeAll(peers.keySet());
        for (String datacenter : wanted) {
            Feed feed = new Feed();
            peers.put(datacenter, feed);
            feed.subscription = shop.peers()
                    .follow(
                            datacenter,
                            config.service(),
                            endpoints ->
                                    feed.apply(() -> amended |= !endpoints.equals(remote.put(datacenter, endpoints))));
        }
    }

    /** A subscription whose news may come on any thread, and is dropped if it comes after the end. */
    private final class Feed {
        SourceSubscription subscription = () -> {};
        private boolean closed;

        void apply(Runnable change) {
            inLoop.accept(() -> {
                if (!closed) {
                    change.run();
                }
            });
        }

        void close() {
            closed = true;
            subscription.close();
        }
    }
}
