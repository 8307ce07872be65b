package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.BoolValue;
import com.google.protobuf.Message;
import com.google.protobuf.UInt32Value;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.cluster.v3.LoadBalancingPolicy;
import io.envoyproxy.envoy.config.cluster.v3.OutlierDetection;
import io.envoyproxy.envoy.config.core.v3.ApiConfigSource;
import io.envoyproxy.envoy.config.core.v3.ApiVersion;
import io.envoyproxy.envoy.config.core.v3.ConfigSource;
import io.envoyproxy.envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest;
import io.envoyproxy.envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin;
import io.envoyproxy.envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.envoyproxy.envoy.type.v3.Percent;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClientSettings.Picker;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.LibraryNames;
import java.time.Duration;
import java.util.Set;

/** Builds a service's cluster: how a client picks among its endpoints, limits its load on them and ejects dead ones. */
final class Clusters {
    private static final UInt32Value NEVER = UInt32Value.of(0);
    private static final UInt32Value ALWAYS = UInt32Value.of(100);
    /** An endpoint that is ejected again stays out longer, up to this many times as long. */
    static final int MAX_EJECTION_FACTOR = 6;

    /** gRPC judges failure rates only once this many endpoints have each had {@link #GRPC_MINIMUM_CALLS} in an interval. */
    static final int GRPC_MINIMUM_HOSTS = 3;

    static final int GRPC_MINIMUM_CALLS = 20;

    private Clusters() {}

    static Cluster of(
            String name, ClientSettings settings, ClientNode.ClientKind kind, ClientNode.ResourceSource source) {
        Cluster.Builder cluster = withEndpointsFrom(name, source);
        ClusterSettings.CircuitBreakers limits = settings.cluster().circuitBreakers();
        cluster.getCircuitBreakersBuilder()
                .addThresholdsBuilder()
                .setMaxConnections(UInt32Value.of(limits.maxConnections()))
                .setMaxPendingRequests(UInt32Value.of(limits.maxPendingRequests()))
                .setMaxRequests(UInt32Value.of(limits.maxRequests()))
                .setMaxRetries(UInt32Value.of(limits.maxRetries()));
        settings.cluster().tls().ifPresent(tls -> cluster.setTransportSocket(Upstreams.tls(tls, kind)));
        if (kind == ClientNode.ClientKind.ARMERIA) {
            cluster.getCommonLbConfigBuilder().getLocalityWeightedLbConfigBuilder();
            return cluster.build();
        }
        ClusterSettings.OutlierDetection outliers = settings.cluster().outlierDetection();
        if (outliers.enabled() && kind != ClientNode.ClientKind.GRPC_JAVA) {
            cluster.setOutlierDetection(kind.isGrpc() ? grpcOutliers(outliers) : envoyOutliers(outliers));
        }
        return (kind.isGrpc() ? forGrpc(cluster, settings) : forEnvoy(cluster, settings)).build();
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
                // Its own zone-aware routing would override the weights.
                .getZoneAwareLbConfigBuilder()
                .setRoutingEnabled(Percent.newBuilder().setValue(0));
        return cluster.setConnectTimeout(Upstreams.duration(settings.cluster().connectTimeout()))
                .setLbPolicy(
                        settings.picker() == Picker.P2C ? Cluster.LbPolicy.LEAST_REQUEST : Cluster.LbPolicy.ROUND_ROBIN)
                .putTypedExtensionProtocolOptions(
                        HttpProtocolOptions.getDescriptor().getFullName(),
                        Any.pack(Upstreams.http(settings.cluster())));
    }

    private static Cluster.Builder forGrpc(Cluster.Builder cluster, ClientSettings settings) {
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

    /**
     * Ejects an endpoint that cannot be reached, or that says it is unavailable. Other errors are left to the control
     * law, which can tell one bad endpoint from a bad request that every endpoint refuses.
     */
    private static OutlierDetection.Builder envoyOutliers(ClusterSettings.OutlierDetection settings) {
        return outliers(settings)
                .setSplitExternalLocalOriginErrors(true)
                .setConsecutiveLocalOriginFailure(UInt32Value.of(settings.consecutiveFailures()))
                .setEnforcingConsecutiveLocalOriginFailure(ALWAYS)
                .setConsecutiveGatewayFailure(UInt32Value.of(settings.consecutiveFailures()))
                .setEnforcingConsecutiveGatewayFailure(ALWAYS)
                .setEnforcingConsecutive5Xx(NEVER)
                .setEnforcingLocalOriginSuccessRate(NEVER)
                .setAlwaysEjectOneHost(BoolValue.of(true));
    }

    /** gRPC skips an endpoint that it cannot connect to by itself. This catches one that fails nearly every call. */
    private static OutlierDetection.Builder grpcOutliers(ClusterSettings.OutlierDetection settings) {
        return outliers(settings)
                .setEnforcingFailurePercentage(ALWAYS)
                .setFailurePercentageThreshold(UInt32Value.of(settings.failurePercent()))
                .setFailurePercentageMinimumHosts(UInt32Value.of(GRPC_MINIMUM_HOSTS))
                .setFailurePercentageRequestVolume(UInt32Value.of(GRPC_MINIMUM_CALLS));
    }

    private static OutlierDetection.Builder outliers(ClusterSettings.OutlierDetection settings) {
        return OutlierDetection.newBuilder()
                .setInterval(Upstreams.duration(settings.interval()))
                .setBaseEjectionTime(Upstreams.duration(settings.ejectionTime()))
                .setMaxEjectionTime(Upstreams.duration(settings.ejectionTime().multipliedBy(MAX_EJECTION_FACTOR)))
                .setMaxEjectionPercent(UInt32Value.of(settings.maxEjectionPercent()))
                .setEnforcingSuccessRate(NEVER);
    }
}
