package io.evenkeel.core.xds;

import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.ClientClass;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.control.squeeze.RaisedTables;
import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The resources of one version of one routing table. Each is built when the first client of its class asks. */
final class ServiceResources {
    /** Clients choose the names that they ask for. Past this many variants, the rest are built for each request. */
    private static final int MAX_KEPT = 50_000;

    private final RoutingTable table;
    private final XdsVersion version;
    private final String datacenter;
    /** Whether the table's raised weight is in force. */
    private final boolean raised;

    private final Map<RoutesKey, Optional<Routes>> routes = new ConcurrentHashMap<>();
    private final Map<String, Optional<Selector>> shards = new ConcurrentHashMap<>();

    /** Under subsets this is many times the table's size, so the collector may take it. All of it can be built again. */
    private volatile SoftReference<@Nullable Map<Object, EncodedResource>> built = new SoftReference<>(null);

    /** {@code forPeer}: another datacenter does its own routing, and wants all of this one's endpoints and no others. */
    private record RoutesKey(String name, boolean forPeer, boolean raised) {}

    private record AssignmentKey(RoutesKey view, ClientNode.ClientKind kind, ClientClass clients) {}

    private record SettingsKey(
            ResourceType type,
            String name,
            ClientNode.ClientKind kind,
            ClientNode.ResourceSource source,
            Set<String> pickers) {}

    ServiceResources(RoutingTable table, XdsVersion version, String datacenter) {
        this(table, version, datacenter, false);
    }

    ServiceResources(RoutingTable table, XdsVersion version, String datacenter, boolean raised) {
        this.table = table;
        this.version = version;
        this.datacenter = datacenter;
        this.raised = raised;
    }

    /** {@code name} is this service's, perhaps with labels. Null if those are malformed. */
    @Nullable
    EncodedResource get(ResourceType type, String name, ClientNode client) {
        if (type != ResourceType.ASSIGNMENT) {
            return Selector.parse(name).isEmpty()
                    ? null
                    : keep(
                            built(),
                            new SettingsKey(type, name, client.kind(), client.source(), client.pickers()),
                            ServiceResources::build);
        }
        RoutesKey view = new RoutesKey(name, client.kind() == ClientNode.ClientKind.PEER, raised && canBackOff(client));
        Routes all = keep(routes, view, ServiceResources::routes).orElse(null);
        if (all == null) {
            return null;
        }
        return keep(
                built(),
                new AssignmentKey(view, client.kind(), all.classOf(client.id(), client.zone())),
                ServiceResources::build);
    }

    /** What a name with labels selects, unless it is malformed or no endpoint of this datacenter has them. */
    Optional<Selector> shard(String name) {
        return keep(shards, name, ServiceResources::findShard);
    }

    ServedTables.Served served() {
        Routes whole = keep(routes, new RoutesKey(table.service(), false, raised), ServiceResources::routes)
                .orElseThrow();
        return new ServedTables.Served(version.revision(), whole);
    }

    ServiceResources at(XdsVersion other) {
        return new ServiceResources(table, other, datacenter, raised);
    }

    /** The table's, whether or not it is in force. */
    Optional<RaisedWeight> raisedWeight() {
        return table.raised();
    }

    boolean isRaised() {
        return raised;
    }

    /** At the same version: what a client is sent is decided by digests. */
    ServiceResources lowered() {
        return new ServiceResources(table, version, datacenter);
    }

    /** Whether anything but the assignments can differ between the two. */
    boolean differsInSettings(ServiceResources other) {
        return !table.clients().equals(other.table.clients());
    }

    private Map<Object, EncodedResource> built() {
        Map<Object, EncodedResource> kept = built.get();
        if (kept == null) {
            kept = new ConcurrentHashMap<>();
            built = new SoftReference<>(kept);
        }
        return kept;
    }

    private Optional<Selector> findShard(String name) {
        return Selector.parse(name)
                .filter(selector -> table.endpoints().stream()
                        .anyMatch(endpoint -> endpoint.labels()
                                .entrySet()
                                .containsAll(selector.labels().entrySet())));
    }

    /** Another datacenter would store a raised weight with no deadline, and Node is sent new weights too seldom. */
    private static boolean canBackOff(ClientNode client) {
        return client.kind() != ClientNode.ClientKind.PEER && client.kind() != ClientNode.ClientKind.GRPC_NODE;
    }

    private Optional<Routes> routes(RoutesKey view) {
        RoutingTable seen = view.forPeer() ? table.forPeers() : view.raised() ? RaisedTables.apply(table) : table;
        return Selector.parse(view.name()).map(selector -> new Routes(seen, datacenter, selector));
    }

    private EncodedResource build(SettingsKey key) {
        return EncodedResource.of(
                key.name(),
                version,
                switch (key.type()) {
                    case CLUSTER ->
                        key.kind() == ClientNode.ClientKind.LIBRARY
                                ? Clusters.forLibrary(key.name(), table.clients(), key.source(), key.pickers())
                                : Clusters.of(key.name(), table.clients(), key.kind(), key.source());
                    case LISTENER -> GrpcTargets.listener(key.name(), key.source());
                    case ROUTE -> GrpcTargets.route(key.name(), table.clients(), key.kind());
                    case ASSIGNMENT, SECRET ->
                        throw new IllegalArgumentException(key.type() + " is not built from settings");
                });
    }

    private EncodedResource build(AssignmentKey key) {
        String name = key.view().name();
        Routes all = keep(routes, key.view(), ServiceResources::routes).orElseThrow();
        ClusterLoadAssignment assignment = Assignments.of(name, all.assign(key.clients()), table.clients(), key.kind());
        EncodedResource resource = EncodedResource.of(name, version, assignment);
        // With a ring it needs every weight at once, or it would disagree with other clients.
        return key.kind() == ClientNode.ClientKind.GRPC_NODE
                        && Hashing.of(table.clients(), key.kind()).isEmpty()
                ? resource.withDigestOf(Assignments.withoutWeights(assignment))
                : resource;
    }

    /** {@code build} takes this object as an argument, so that a push does not make a closure for each stream. */
    private <K, V> V keep(Map<? super K, V> cache, K key, BiFunction<ServiceResources, K, V> build) {
        V kept = cache.get(key);
        if (kept != null) {
            return kept;
        }
        return cache.size() < MAX_KEPT
                ? cache.computeIfAbsent(key, same -> build.apply(this, key))
                : build.apply(this, key);
    }
}
