package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import com.google.protobuf.UInt32Value;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.cluster.v3.LoadBalancingPolicy;
import io.envoyproxy.envoy.config.core.v3.ApiConfigSource;
import io.envoyproxy.envoy.config.core.v3.ApiVersion;
import io.envoyproxy.envoy.config.core.v3.ConfigSource;
import io.envoyproxy.envoy.config.core.v3.TcpKeepalive;
import io.envoyproxy.envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest;
import io.envoyproxy.envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin;
import io.envoyproxy.envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.envoyproxy.envoy.type.v3.Percent;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClientSettings.Picker;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.LibraryNames;
import java.time.Duration;
import java.util.Set;

/** Builds a service's cluster: how a client picks among its endpoints, limits its load on them and ejects dead ones. */
final class Clusters {
    /** Finds an endpoint that vanished under a quiet stream, which no timeout ends. */
    private static final TcpKeepalive KEEPALIVE = TcpKeepalive.newBuilder()
            .setKeepaliveTime(UInt32Value.of(60))
            .setKeepaliveInterval(UInt32Value.of(10))
            .setKeepaliveProbes(UInt32Value.of(6))
            .build();

    private Clusters() {}

    static Cluster of(
            String name, ClientSettings settings, ClientNode.ClientKind kind, ClientNode.ResourceSource source) {
        Cluster.Builder cluster = withEndpointsFrom(name, source);
        ClusterSettings.CircuitBreakers limits = settings.cluster().circuitBreakers();
        cluster.getCircuitBreakersBuilder()
                .addThresholdsBuilder()
                .setMaxConnections(UInt32Value.of(limits.maxConnections()))
                .setMaxPendingRequests(UInt32Value.of(limits.maxPendingRequests()))
                .setMaxRequests(UInt32Value.of(maxRequests(limits, kind)))
                .setMaxRetries(UInt32Value.of(limits.maxRetries()));
        settings.cluster().tls().ifPresent(tls -> UpstreamTls.addTo(cluster, tls, kind, configSource(source)));
        if (kind == ClientNode.ClientKind.ARMERIA) {
            cluster.getCommonLbConfigBuilder().getLocalityWeightedLbConfigBuilder();
            return cluster.build();
        }
        ClusterSettings.OutlierDetection outliers = settings.cluster().outlierDetection();
        if (outliers.enabled() && kind != ClientNode.ClientKind.GRPC_JAVA) {
            cluster.setOutlierDetection(kind.isGrpc() ? Ejections.forGrpc(outliers) : Ejections.forEnvoy(settings));
        }
        Hashing.addTo(kind.isGrpc() ? forGrpc(cluster, settings) : forEnvoy(cluster, settings), settings, kind);
        return cluster.build();
    }

    /** grpc-java enforces the limit only where it reports load. Turning that on must not begin to fail its callers' calls. */
    private static int maxRequests(ClusterSettings.CircuitBreakers limits, ClientNode.ClientKind kind) {
        return kind == ClientNode.ClientKind.GRPC_JAVA ? Integer.MAX_VALUE : limits.maxRequests();
    }

    static Cluster forLibrary(
            String name, ClientSettings settings, ClientNode.ResourceSource source, Set<String> pickers) {
        Cluster.Builder cluster = withEndpointsFrom(name, source);
        cluster.getMetadataBuilder()
                .putFilterMetadata(LibraryNames.SERVICE_CONFIG_KEY, ServiceConfigs.of(settings, pickers));
        return cluster.build();
    }

    private static Cluster.Builder withEndpointsFrom(String name, ClientNode.ResourceSource source) {
        Cluster.Builder cluster = Cluster.newBuilder().setName(name).setType(Cluster.DiscoveryType.EDS);
        cluster.getEdsClusterConfigBuilder().setEdsConfig(configSource(source));
        return cluster;
    }

    /** Stock gRPC picks a locality first, so it can have weights or least request. Weights win, if there are any. */
    static boolean grpcPicksByLoad(ClientSettings settings) {
        return settings.picker() == Picker.P2C && settings.level();
    }

    /** Least request alone would take traffic from a slower side, or from a datacenter that is further away. */
    static boolean envoyPicksLocalityFirst(ClientSettings settings) {
        return settings.picker() == Picker.P2C && settings.hasPools();
    }

    static ConfigSource configSource(ClientNode.ResourceSource source) {
        ConfigSource.Builder config = ConfigSource.newBuilder().setResourceApiVersion(ApiVersion.V3);
        if (source instanceof ClientNode.ResourceSource.OwnStream own) {
            config.getApiConfigSourceBuilder()
                    .setApiType(own.delta() ? ApiConfigSource.ApiType.DELTA_GRPC : ApiConfigSource.ApiType.GRPC)
                    .setTransportApiVersion(ApiVersion.V3)
                    .setSetNodeOnFirstMessageOnly(true)
                    .addGrpcServicesBuilder()
                    .getEnvoyGrpcBuilder()
                    .setClusterName(own.cluster());
        } else {
            config.getAdsBuilder();
        }
        return config.build();
    }

    private static Cluster.Builder forEnvoy(Cluster.Builder cluster, ClientSettings settings) {
        cluster.getCommonLbConfigBuilder()
                // By default Envoy sits on a change of weights for up to a second, which delays the control loop.
                .setUpdateMergeWindow(Upstreams.duration(Duration.ZERO))
                .setHealthyPanicThreshold(
                        Ejections.panicThreshold(settings.cluster().outlierDetection()));
        if (envoyPicksLocalityFirst(settings)) {
            cluster.getCommonLbConfigBuilder().getLocalityWeightedLbConfigBuilder();
        } else {
            // Its own zone-aware routing would override the weights.
            cluster.getCommonLbConfigBuilder()
                    .getZoneAwareLbConfigBuilder()
                    .setRoutingEnabled(Percent.newBuilder().setValue(0));
        }
        cluster.getUpstreamConnectionOptionsBuilder().setTcpKeepalive(KEEPALIVE);
        Struct forListener = listenerMetadata(settings);
        if (forListener.getFieldsCount() > 0) {
            cluster.getMetadataBuilder().putFilterMetadata(ClusterSettings.METADATA, forListener);
        }
        return cluster.setConnectTimeout(Upstreams.duration(settings.cluster().connectTimeout()))
                .setLbPolicy(
                        settings.picker() == Picker.P2C ? Cluster.LbPolicy.LEAST_REQUEST : Cluster.LbPolicy.ROUND_ROBIN)
                .putTypedExtensionProtocolOptions(
                        HttpProtocolOptions.getDescriptor().getFullName(),
                        Any.pack(Hashing.withKey(Upstreams.http(settings.cluster()), settings)));
    }

    /**
     * What the printed listener needs to know. A cluster has no timeout for a whole request, so it hands this one to the router.
     * And it sets no limit of its own on retries that the service has chosen. It reads prompts only for a service that is keyed by them.
     */
    private static Struct listenerMetadata(ClientSettings clients) {
        ClusterSettings settings = clients.cluster();
        Struct.Builder metadata = Struct.newBuilder();
        settings.timeout()
                .ifPresent(timeout -> metadata.putFields(ClusterSettings.TIMEOUT_METADATA, text(timeout.toMillis())));
        settings.retries()
                .ifPresent(retries -> metadata.putFields(ClusterSettings.RETRIES_METADATA, text(retries.attempts())));
        clients.affinity()
                .filter(affinity -> affinity.key() == AffinitySettings.KeySource.PROMPT)
                .ifPresent(prompt -> metadata.putFields(AffinitySettings.PROMPT_METADATA, text(1)));
        return metadata.build();
    }

    private static Value text(long number) {
        return Value.newBuilder().setStringValue(Long.toString(number)).build();
    }

    private static Cluster.Builder forGrpc(Cluster.Builder cluster, ClientSettings settings) {
        cluster.getLrsServerBuilder().getSelfBuilder();
        if (!grpcPicksByLoad(settings)) {
            return cluster;
        }
        // A client takes the first policy that it has.
        LoadBalancingPolicy within = firstOf(
                LeastRequest.newBuilder().setChoiceCount(UInt32Value.of(2)).build(), RoundRobin.getDefaultInstance());
        return cluster.setLoadBalancingPolicy(firstOf(
                WrrLocality.newBuilder().setEndpointPickingPolicy(within).build()));
    }

    private static LoadBalancingPolicy firstOf(Message... policies) {
        LoadBalancingPolicy.Builder list = LoadBalancingPolicy.newBuilder();
        for (Message policy : policies) {
            list.addPoliciesBuilder()
                    .getTypedExtensionConfigBuilder()
                    .setName(policy.getDescriptorForType().getName())
                    .setTypedConfig(Any.pack(policy));
        }
        return list.build();
    }
}
