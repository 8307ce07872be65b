package io.evenkeel.core.xds;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.ClientClass;
import io.evenkeel.control.routing.IndexedTable;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.control.routing.TableChange;
import io.evenkeel.control.routing.WeightBands;
import io.evenkeel.control.squeeze.RaisedTables;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The assignments of one version of one routing table. Each is built when the first client of its class asks, or taken over from the
 * version before, if the change did not concern its shard.
 */
final class ServiceAssignments {
    /** At 57 bytes for the longest address, these fit the 4 MiB that gRPC takes. Only several datacenters together have more. */
    private static final int MOST_FOR_GRPC = 70_000;

    /** Which form of the table a client is routed by. */
    enum Form {
        USUAL,
        /** With the weight that a squeeze test has raised. */
        RAISED,
        /** Another datacenter does its own routing, and wants all of this one's endpoints and no others. */
        FOR_PEERS
    }

    private record Name(String text, Form form) {}

    private record Variant(ClientNode.ClientKind kind, ClientClass clients, int bandOffset) {}

    /** All that has been made for one name. */
    private record Routed(Selector selector, Routes routes, Map<Variant, EncodedResource> built) {}

    /** It holds nothing else of that version, so versions do not form a chain. */
    private record Earlier(SoftCache<Name, Optional<Routed>> names, TableChange change) {}

    private final RoutingTable table;
    private final XdsVersion version;
    private final String datacenter;
    private final @Nullable Earlier earlier;

    private final Map<Form, IndexedTable> forms = new ConcurrentHashMap<>(2);
    private final SoftCache<Name, Optional<Routed>> names = new SoftCache<>();
    private final SoftCache<String, Optional<Selector>> shards = new SoftCache<>();
    private volatile boolean hasShards;

    /** {@code before} is of the same service. */
    ServiceAssignments(RoutingTable table, XdsVersion version, String datacenter, @Nullable ServiceAssignments before) {
        this.table = table;
        this.version = version;
        this.datacenter = datacenter;
        earlier = before == null || !before.hasShards
                ? null
                : TableChange.between(before.table, table)
                        .map(change -> new Earlier(before.names, change))
                        .orElse(null);
    }

    /** {@code name} is the service's, perhaps with labels. Null if those are malformed. */
    @Nullable
    EncodedResource get(String name, Form form, ClientNode client) {
        Routed routed = routed(name, form).orElse(null);
        if (routed == null) {
            return null;
        }
        Routes routes = client.kind().isGrpc() ? routed.routes().limitedTo(MOST_FOR_GRPC) : routed.routes();
        Variant variant = new Variant(
                client.kind(),
                routes.classOf(client.id(), client.zone()),
                client.kind().isGrpc() ? WeightBands.offsetOf(client.id(), routes) : 0);
        if (!variant.clients().isShared()) {
            return build(name, routes, variant);
        }
        EncodedResource kept = routed.built().get(variant);
        if (kept != null && kept.version().equals(version)) {
            return kept;
        }
        return routed.built()
                .compute(variant, (same, old) -> old == null ? build(name, routes, variant) : old.at(version));
    }

    Routes whole(Form form) {
        return routed(table.service(), form).orElseThrow().routes();
    }

    /** What a name with labels selects, unless it is malformed or no endpoint of this datacenter has them. */
    Optional<Selector> shard(String name) {
        return shards.get(name, this, ServiceAssignments::findShard);
    }

    private Optional<Selector> findShard(String name) {
        return Selector.parse(name).filter(indexed(Form.USUAL)::hasAny);
    }

    private Optional<Routed> routed(String name, Form form) {
        return names.get(new Name(name, form), this, ServiceAssignments::route);
    }

    private Optional<Routed> route(Name name) {
        hasShards |= !name.text().equals(table.service());
        return unchanged(name)
                .or(() -> Selector.parse(name.text())
                        .map(selector -> new Routed(
                                selector,
                                new Routes(indexed(name.form()), datacenter, selector),
                                new ConcurrentHashMap<>(2))));
    }

    private Optional<Routed> unchanged(Name name) {
        if (earlier == null || name.form() == Form.RAISED) {
            return Optional.empty();
        }
        TableChange change = earlier.change();
        return earlier.names().find(name).flatMap(kept -> kept).filter(routed -> !change.concerns(routed.selector()));
    }

    private IndexedTable indexed(Form form) {
        return forms.computeIfAbsent(
                form,
                same -> new IndexedTable(
                        switch (form) {
                            case USUAL -> table;
                            case RAISED -> RaisedTables.apply(table);
                            case FOR_PEERS -> table.forPeers();
                        }));
    }

    private EncodedResource build(String name, Routes routes, Variant variant) {
        ClientNode.ClientKind kind = variant.kind();
        Assignment assignment = routes.assign(variant.clients());
        EncodedResource resource = EncodedResource.of(
                name, version, Assignments.of(name, assignment, table.clients(), kind, variant.bandOffset()));
        // With a ring it needs every weight at once, or it would disagree with other clients.
        return kind == ClientNode.ClientKind.GRPC_NODE
                        && Hashing.of(table.clients(), kind).isEmpty()
                ? resource.withDigestOf(Assignments.withoutWeights(assignment))
                : resource;
    }
}
