package io.evenkeel.core.xds;

import com.google.protobuf.UInt32Value;
import com.google.protobuf.UInt64Value;
import com.google.protobuf.UnknownFieldSet;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.route.v3.RouteAction.HashPolicy;
import io.envoyproxy.envoy.extensions.upstreams.http.v3.HttpProtocolOptions;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.AffinitySettings.Hash;
import io.evenkeel.api.AffinitySettings.KeySource;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.hash.HashRing;
import io.evenkeel.api.hash.MaglevTable;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Builds the parts of clusters, routes and assignments that make a client pick by a request's key. */
final class Hashing {
    /** {@code HttpProtocolOptions.hash_policy}, which is newer than the library's protos. It spares users a change of routes. */
    private static final int HASH_POLICY_FIELD = 10;

    /** gRPC's stand-in for a client's address: a number that each channel draws. */
    private static final String CHANNEL_ID = "io.grpc.channel_id";

    private Hashing() {}

    /** How this kind of client maps keys to endpoints; empty if it cannot see the key, and so only follows the weights. */
    static Optional<Hash> of(ClientSettings settings, ClientNode.ClientKind kind) {
        return settings.affinity().flatMap(affinity -> {
            if (kind.isGrpc()) {
                return Optional.of(Hash.RING)
                        .filter(ring -> affinity.key() == KeySource.HEADER || affinity.key() == KeySource.SOURCE_IP);
            }
            return Optional.of(affinity.hash())
                    .filter(hash -> kind == ClientNode.ClientKind.ENVOY
                            || (kind == ClientNode.ClientKind.LIBRARY && affinity.key() != KeySource.PROMPT));
        });
    }

    static void addTo(Cluster.Builder cluster, ClientSettings settings, ClientNode.ClientKind kind) {
        of(settings, kind).ifPresent(hash -> {
            if (hash == Hash.MAGLEV) {
                cluster.setLbPolicy(Cluster.LbPolicy.MAGLEV)
                        .getMaglevLbConfigBuilder()
                        .setTableSize(UInt64Value.of(MaglevTable.SLOTS));
            } else {
                cluster.setLbPolicy(Cluster.LbPolicy.RING_HASH)
                        .clearLoadBalancingPolicy()
                        .getRingHashLbConfigBuilder()
                        .setMinimumRingSize(UInt64Value.of(HashRing.POINTS))
                        .setMaximumRingSize(UInt64Value.of(HashRing.POINTS));
            }
            int bound = settings.affinity().orElseThrow().loadBound();
            if (bound > 0 && !kind.isGrpc()) {
                cluster.getCommonLbConfigBuilder()
                        .getConsistentHashingLbConfigBuilder()
                        .setHashBalanceFactor(UInt32Value.of(bound));
            }
        });
    }

    static HttpProtocolOptions withKey(HttpProtocolOptions http, ClientSettings settings) {
        return settings.affinity()
                .map(affinity -> http.toBuilder()
                        .mergeUnknownFields(UnknownFieldSet.newBuilder()
                                .mergeLengthDelimitedField(
                                        HASH_POLICY_FIELD, forEnvoy(affinity).toByteString())
                                .build())
                        .build())
                .orElse(http);
    }

    /** For a gRPC client's route. */
    static Optional<HashPolicy> policy(ClientSettings settings, ClientNode.ClientKind kind) {
        return of(settings, kind)
                .filter(hash -> kind.isGrpc())
                .flatMap(hash -> settings.affinity())
                .map(affinity -> affinity.key() == KeySource.HEADER ? forEnvoy(affinity) : filterState(CHANNEL_ID));
    }

    /** For a client with a ring, each weight becomes a number of points on it. */
    static Assignment weigh(Assignment assignment, ClientSettings settings, ClientNode.ClientKind kind) {
        return of(settings, kind).equals(Optional.of(Hash.RING))
                ? new Assignment(
                        assignment.priorities().stream().map(Hashing::inPoints).toList())
                : assignment;
    }

    private static List<Target> inPoints(List<Target> targets) {
        int[] points = HashRing.points(
                targets.stream().map(target -> target.endpoint().address()).toList(),
                targets.stream().mapToInt(Target::weight).toArray());
        return IntStream.range(0, points.length)
                .mapToObj(i ->
                        new Target(targets.get(i).endpoint(), targets.get(i).datacenter(), points[i]))
                .toList();
    }

    private static HashPolicy forEnvoy(AffinitySettings affinity) {
        HashPolicy.Builder policy = HashPolicy.newBuilder();
        return switch (affinity.key()) {
            case HEADER ->
                policy.setHeader(HashPolicy.Header.newBuilder().setHeaderName(affinity.name()))
                        .build();
            case COOKIE ->
                policy.setCookie(HashPolicy.Cookie.newBuilder().setName(affinity.name()))
                        .build();
            case SOURCE_IP ->
                policy.setConnectionProperties(
                                HashPolicy.ConnectionProperties.newBuilder().setSourceIp(true))
                        .build();
            case PROMPT -> filterState(AffinitySettings.PROMPT_KEY);
        };
    }

    private static HashPolicy filterState(String name) {
        return HashPolicy.newBuilder()
                .setFilterState(HashPolicy.FilterState.newBuilder().setKey(name))
                .build();
    }
}
