package io.evenkeel.core.xds;

import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.evenkeel.api.RoutingTable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The resources of one version of one routing table. Each is built when the first client of its class asks. */
final class ServiceResources {
    private final RoutingTable table;
    private final Version version;
    private final Map<Variant, Resource> built = new ConcurrentHashMap<>();

    private record Variant(ResourceType type, Client.Kind kind, Client.Source source) {}

    ServiceResources(RoutingTable table, Version version) {
        this.table = table;
        this.version = version;
    }

    Resource get(ResourceType type, Client client) {
        // Only the root types refer to other resources.
        Client.Source source = type.isRoot() ? client.source() : new Client.Source.SameStream();
        return built.computeIfAbsent(new Variant(type, client.kind(), source), this::build);
    }

    ServiceResources at(Version other) {
        return new ServiceResources(table, other);
    }

    /** Whether anything but the assignments can differ between the two. */
    boolean differsInSettings(ServiceResources other) {
        return !table.clients().equals(other.table.clients());
    }

    private Resource build(Variant variant) {
        String name = table.service();
        return switch (variant.type()) {
            case CLUSTER ->
                Resource.of(name, version, Clusters.of(name, table.clients(), variant.kind(), variant.source()));
            case LISTENER -> Resource.of(name, version, GrpcTargets.listener(name, variant.source()));
            case ROUTE -> Resource.of(name, version, GrpcTargets.route(name));
            case ASSIGNMENT -> {
                ClusterLoadAssignment assignment = Assignments.of(table, variant.kind());
                Resource resource = Resource.of(name, version, assignment);
                yield variant.kind() == Client.Kind.GRPC_NODE
                        ? resource.withOutline(Assignments.withoutWeights(assignment))
                        : resource;
            }
        };
    }
}
