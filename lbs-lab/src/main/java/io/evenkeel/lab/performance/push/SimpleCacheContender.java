package io.evenkeel.lab.performance.push;

import com.google.common.collect.Maps;
import com.google.protobuf.Message;
import com.google.protobuf.UInt32Value;
import io.envoyproxy.controlplane.cache.Resources.ResourceType;
import io.envoyproxy.controlplane.cache.SimpleCache;
import io.envoyproxy.controlplane.cache.Snapshot;
import io.envoyproxy.controlplane.cache.VersionedResource;
import io.envoyproxy.controlplane.server.DefaultExecutorGroup;
import io.envoyproxy.controlplane.server.V3DiscoveryServer;
import io.envoyproxy.controlplane.server.serializer.CachedProtoResourcesSerializer;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.lab.performance.load.Services;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * java-control-plane's {@code SimpleCache}, set up to do as little as it can: resources are serialised once, handlers run
 * on the event loop, and a client hears nothing unless one of its own services changed.
 */
public final class SimpleCacheContender {
    private static final String EVERYONE = "";

    private SimpleCacheContender() {}

    public static void main(String[] args) throws IOException {
        Feed feed = Feed.of(args);
        SimpleCache<String, Assignments> cache = new SimpleCache<>(node -> EVERYONE) {};
        V3DiscoveryServer server = new V3DiscoveryServer(
                List.of(), cache, new DefaultExecutorGroup(), new CachedProtoResourcesSerializer());
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), feed.port()))
                .addService(server.getAggregatedDiscoveryServiceImpl())
                .directExecutor()
                // A fixed window turns off bandwidth probes.
                .flowControlWindow(NettyServerBuilder.DEFAULT_FLOW_CONTROL_WINDOW)
                .build()
                .start();
        Map<String, VersionedResource<?>> current = new HashMap<>();
        AtomicInteger changes = new AtomicInteger();
        feed.play(generations -> {
            String version = String.valueOf(changes.incrementAndGet());
            generations.forEach((service, generation) -> current.put(
                    Services.name(service), VersionedResource.create(assignment(feed, service, generation), version)));
            cache.setSnapshot(EVERYONE, new Assignments(version, new HashMap<>(current)));
        });
    }

    static ClusterLoadAssignment assignment(Feed feed, int service, int generation) {
        LocalityLbEndpoints.Builder locality = LocalityLbEndpoints.newBuilder()
                .setLocality(Locality.newBuilder().setRegion("local").setZone("a"));
        int sum = 0;
        for (int i = 0; i < feed.endpoints(); i++) {
            LbEndpoint.Builder row =
                    LbEndpoint.newBuilder().setLoadBalancingWeight(UInt32Value.of(Feed.weight(generation, i)));
            row.getEndpointBuilder()
                    .getAddressBuilder()
                    .setSocketAddress(SocketAddress.newBuilder()
                            .setAddress(Feed.ip(service, i))
                            .setPortValue(8080));
            locality.addLbEndpoints(row);
            sum += Feed.weight(generation, i);
        }
        return ClusterLoadAssignment.newBuilder()
                .setClusterName(Services.name(service))
                .addEndpoints(locality.setLoadBalancingWeight(UInt32Value.of(sum)))
                .build();
    }

    /** The library's own snapshot hashes every resource anew, and has one version for all of them. */
    private static final class Assignments extends Snapshot {
        private final String version;
        private final Map<String, VersionedResource<?>> byName;
        private final Map<String, Message> messages;

        Assignments(String version, Map<String, VersionedResource<?>> byName) {
            this.version = version;
            this.byName = byName;
            messages = new HashMap<>(Maps.transformValues(byName, VersionedResource::resource));
        }

        @Override
        public String version(ResourceType type, List<String> names) {
            int newest = 0;
            for (String name : names) {
                newest = Math.max(
                        newest,
                        Integer.parseInt(
                                Objects.requireNonNull(byName.get(name)).version()));
            }
            return names.isEmpty() ? version : String.valueOf(newest);
        }

        @Override
        public Map<String, Message> resources(ResourceType type) {
            return type == ResourceType.ENDPOINT ? messages : Map.of();
        }

        @Override
        public Map<String, VersionedResource<?>> versionedResources(ResourceType type) {
            return type == ResourceType.ENDPOINT ? byName : Map.of();
        }
    }
}
