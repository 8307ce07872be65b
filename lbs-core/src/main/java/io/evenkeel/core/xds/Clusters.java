package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.BoolValue;
import com.google.protobuf.Duration;
import com.google.protobuf.UInt32Value;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.cluster.v3.OutlierDetection;
import io.envoyproxy.envoy.config.core.v3.ApiConfigSource;
import io.envoyproxy.envoy.config.core.v3.ApiVersion;
import io.envoyproxy.envoy.config.core.v3.ConfigSource;
import io.envoyproxy.envoy.config.core.v3.Http1ProtocolOptions;
import io.envoyproxy.envoy.config.core.v3.Http2ProtocolOptions;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.envoyproxy.envoy.type.v3.Percent;
import io.evenkeel.api.ClientSettings;

/** Builds a service's cluster: how a client connects to its endpoints, picks among them and ejects dead ones. */
final class Clusters {
    private static final UInt32Value NEVER = UInt32Value.of(0);
    private static final UInt32Value ALWAYS = UInt32Value.of(100);

    /** Upstream speaks what downstream spoke, so one cluster reaches HTTP/1 and gRPC backends alike. */
    private static final HttpProtocolOptions SAME_AS_DOWNSTREAM = HttpProtocolOptions.newBuilder()
            .setUseDownstreamProtocolConfig(HttpProtocolOptions.UseDownstreamHttpConfig.newBuilder()
                    .setHttpProtocolOptions(Http1ProtocolOptions.getDefaultInstance())
                    .setHttp2ProtocolOptions(Http2ProtocolOptions.getDefaultInstance()))
            .build();

    private Clusters() {}

    static Cluster of(String name, ClientSettings settings, Client.Kind kind, Client.Source source) {
        Cluster.Builder cluster = Cluster.newBuilder().setName(name).setType(Cluster.DiscoveryType.EDS);
        cluster.getEdsClusterConfigBuilder().setEdsConfig(configSource(source));
        if (kind != Client.Kind.ENVOY) {
            return cluster.setOutlierDetection(grpcOutliers()).build();
        }
        cluster.getCommonLbConfigBuilder()
                // By default Envoy sits on a change of weights for up to a second, which delays the control loop.
                .setUpdateMergeWindow(seconds(0))
                // Its own zone-aware routing would override the weights.
                .getZoneAwareLbConfigBuilder()
                .setRoutingEnabled(Percent.newBuilder().setValue(0));
        // Envoy's default of 3 retries at once would fail the calls that were in flight to a crashed endpoint.
        cluster.getCircuitBreakersBuilder().addThresholdsBuilder().setMaxRetries(UInt32Value.of(256));
        return cluster.setConnectTimeout(seconds(2))
                .setLbPolicy(
                        switch (settings.picker()) {
                            case WEIGHTED -> Cluster.LbPolicy.ROUND_ROBIN;
                            case P2C -> Cluster.LbPolicy.LEAST_REQUEST;
                        })
                .putTypedExtensionProtocolOptions(
                        HttpProtocolOptions.getDescriptor().getFullName(), Any.pack(SAME_AS_DOWNSTREAM))
                .setOutlierDetection(envoyOutliers())
                .build();
    }

    static ConfigSource configSource(Client.Source source) {
        ConfigSource.Builder config = ConfigSource.newBuilder().setResourceApiVersion(ApiVersion.V3);
        if (source instanceof Client.Source.OwnStream own) {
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

    /**
     * Ejects an endpoint that cannot be reached, or that says it is unavailable. Other errors are left to the control
     * law, which can tell one bad endpoint from a bad request that every endpoint refuses.
     */
    private static OutlierDetection.Builder envoyOutliers() {
        return outliers()
                .setSplitExternalLocalOriginErrors(true)
                .setConsecutiveLocalOriginFailure(UInt32Value.of(3))
                .setEnforcingConsecutiveLocalOriginFailure(ALWAYS)
                .setConsecutiveGatewayFailure(UInt32Value.of(5))
                .setEnforcingConsecutiveGatewayFailure(ALWAYS)
                .setEnforcingConsecutive5Xx(NEVER)
                .setEnforcingLocalOriginSuccessRate(NEVER)
                .setAlwaysEjectOneHost(BoolValue.of(true));
    }

    /** gRPC skips an endpoint that it cannot connect to by itself. This catches one that fails nearly every call. */
    private static OutlierDetection.Builder grpcOutliers() {
        return outliers()
                .setEnforcingFailurePercentage(ALWAYS)
                .setFailurePercentageThreshold(UInt32Value.of(85))
                .setFailurePercentageMinimumHosts(UInt32Value.of(3))
                .setFailurePercentageRequestVolume(UInt32Value.of(20));
    }

    private static OutlierDetection.Builder outliers() {
        return OutlierDetection.newBuilder()
                .setInterval(seconds(5))
                .setBaseEjectionTime(seconds(10))
                .setMaxEjectionTime(seconds(60))
                // Past half, Envoy panics and sends traffic to the ejected endpoints again.
                .setMaxEjectionPercent(UInt32Value.of(50))
                .setEnforcingSuccessRate(NEVER);
    }

    private static Duration seconds(int seconds) {
        return Duration.newBuilder().setSeconds(seconds).build();
    }
}
