package io.evenkeel.core.xds;

import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.core.xds.ServiceAssignments.Form;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The resources of one version of one routing table. Each is built when the first client that needs it asks. */
final class ServiceResources {
    private final RoutingTable table;
    private final XdsVersion version;
    private final String datacenter;

    /** Whether the table's raised weight is in force. */
    private final boolean raised;

    private final ServiceAssignments assignments;
    private final SoftCache<SettingsKey, EncodedResource> settings = new SoftCache<>();

    private record SettingsKey(
            ResourceType type,
            String name,
            ClientNode.ClientKind kind,
            ClientNode.ResourceSource source,
            Set<String> pickers) {}

    ServiceResources(RoutingTable table, XdsVersion version, String datacenter) {
        this(table, version, datacenter, false, null);
    }

    /** {@code before} is what this replaces. */
    ServiceResources(
            RoutingTable table,
            XdsVersion version,
            String datacenter,
            boolean raised,
            @Nullable ServiceResources before) {
        this.table = table;
        this.version = version;
        this.datacenter = datacenter;
        this.raised = raised;
        assignments = new ServiceAssignments(table, version, datacenter, before == null ? null : before.assignments);
    }

    /** {@code name} is this service's, perhaps with labels. Null if those are malformed. */
    @Nullable
    EncodedResource get(ResourceType type, String name, ClientNode client) {
        if (type == ResourceType.ASSIGNMENT) {
            return assignments.get(name, formFor(client.kind()), client);
        }
        return Selector.parse(name).isEmpty()
                ? null
                : settings.get(
                        new SettingsKey(type, name, client.kind(), client.source(), client.pickers()),
                        this,
                        ServiceResources::build);
    }

    /** What a name with labels selects, unless it is malformed or no endpoint of this datacenter has them. */
    Optional<Selector> shard(String name) {
        return assignments.shard(name);
    }

    ServedTables.Served served() {
        return new ServedTables.Served(version.revision(), assignments.whole(raised ? Form.RAISED : Form.USUAL));
    }

    ServiceResources at(XdsVersion other) {
        return new ServiceResources(table, other, datacenter, raised, null);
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

    /** Another datacenter would store a raised weight with no deadline, and Node is sent new weights too seldom to back off. */
    private Form formFor(ClientNode.ClientKind kind) {
        if (kind == ClientNode.ClientKind.PEER) {
            return Form.FOR_PEERS;
        }
        return raised && kind != ClientNode.ClientKind.GRPC_NODE ? Form.RAISED : Form.USUAL;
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
}
