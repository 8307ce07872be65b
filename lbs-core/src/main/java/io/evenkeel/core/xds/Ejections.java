package io.evenkeel.core.xds;

import com.google.common.primitives.Ints;
import com.google.protobuf.BoolValue;
import com.google.protobuf.UInt32Value;
import io.envoyproxy.envoy.config.cluster.v3.OutlierDetection;
import io.envoyproxy.envoy.type.v3.Percent;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;

/** Builds a cluster's outlier detection: when a client stops using an endpoint without waiting for us. */
final class Ejections {
    /** An endpoint that is ejected again stays out longer, up to this many times as long. */
    static final int MAX_EJECTION_FACTOR = 6;

    /** gRPC judges failure rates only once this many endpoints have had enough calls in an interval. */
    static final int GRPC_MINIMUM_HOSTS = 2;

    private static final UInt32Value NEVER = UInt32Value.of(0);
    private static final UInt32Value ALWAYS = UInt32Value.of(100);

    private Ejections() {}

    /**
     * Ejects an endpoint that cannot be reached, does not answer in time, or says that it is unavailable. Other errors are
     * left to the control law, which can tell one bad endpoint from a bad request that every endpoint refuses.
     *
     * <p>Envoy counts its own failures as gateway errors. If they were counted apart, each successful connection would end
     * the run, and an endpoint that accepts and then hangs would never be ejected.
     */
    static OutlierDetection forEnvoy(ClientSettings client) {
        ClusterSettings.OutlierDetection settings = client.cluster().outlierDetection();
        return common(settings)
                .setMaxEjectionPercent(UInt32Value.of(envoyLimit(client)))
                .setConsecutiveGatewayFailure(UInt32Value.of(settings.consecutiveFailures()))
                .setEnforcingConsecutiveGatewayFailure(ALWAYS)
                .setEnforcingConsecutive5Xx(NEVER)
                .setAlwaysEjectOneHost(BoolValue.of(true))
                .build();
    }

    /**
     * gRPC skips an endpoint that it cannot connect to by itself. This catches one that fails nearly every call. It must
     * judge by few, since callers that wait for a hung endpoint make few.
     */
    static OutlierDetection forGrpc(ClusterSettings.OutlierDetection settings) {
        return common(settings)
                .setMaxEjectionPercent(UInt32Value.of(settings.maxEjectionPercent()))
                .setEnforcingFailurePercentage(ALWAYS)
                .setFailurePercentageThreshold(UInt32Value.of(settings.failurePercent()))
                .setFailurePercentageMinimumHosts(UInt32Value.of(GRPC_MINIMUM_HOSTS))
                .setFailurePercentageRequestVolume(UInt32Value.of(settings.consecutiveFailures()))
                .build();
    }

    /**
     * With less than this healthy, and no standby to take over, Envoy uses ejected endpoints again. So a path that fails
     * everywhere cannot put all traffic on a few, unless the file asks for that.
     */
    static Percent panicThreshold(ClusterSettings.OutlierDetection settings) {
        return Percent.newBuilder()
                .setValue(Ints.constrainToRange(100 - settings.maxEjectionPercent(), 1, 50))
                .build();
    }

    /** Ejection is Envoy's only way to leave a dead zone, and the ordinary limit would stop it partway. */
    private static int envoyLimit(ClientSettings client) {
        ClusterSettings.OutlierDetection settings = client.cluster().outlierDetection();
        return client.zoneAffinity()
                        || !client.datacenters().isEmpty()
                        || client.overflow().isPresent()
                ? settings.maxZoneEjectionPercent().orElse(settings.maxEjectionPercent())
                : settings.maxEjectionPercent();
    }

    private static OutlierDetection.Builder common(ClusterSettings.OutlierDetection settings) {
        return OutlierDetection.newBuilder()
                .setInterval(Upstreams.duration(settings.interval()))
                .setBaseEjectionTime(Upstreams.duration(settings.ejectionTime()))
                .setMaxEjectionTime(Upstreams.duration(settings.ejectionTime().multipliedBy(MAX_EJECTION_FACTOR)))
                .setEnforcingSuccessRate(NEVER);
    }
}
