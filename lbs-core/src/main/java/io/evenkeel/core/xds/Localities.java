package io.evenkeel.core.xds;

import io.envoyproxy.envoy.config.core.v3.Locality;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.hash.HashRing;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.WeightBands;
import io.evenkeel.control.routing.WeightBands.Band;
import java.util.Map;

/** Groups an assignment's endpoints into localities, so that one kind of client comes to their weights. */
final class Localities {
    private final ClientSettings settings;
    private final ClientNode.ClientKind kind;

    /** gRPC's ring multiplies a locality's weight by its endpoint's. Versions differ in how, unless there is one of either. */
    private final boolean ring;

    /** Every endpoint then has one point, and a locality for each would only make the message too large. */
    private final boolean ringIsFull;

    private final Map<Address, Band> bands;

    Localities(Assignment assignment, ClientSettings settings, ClientNode.ClientKind kind, int bandOffset) {
        this.settings = settings;
        this.kind = kind;
        ring = kind.isGrpc() && Hashing.of(settings, kind).isPresent();
        ringIsFull = ring && assignment.priorities().stream().allMatch(targets -> targets.size() > HashRing.POINTS);
        // Armeria starts its round of a locality over at each change, so it would never come to most of a band.
        bands = kind.isGrpc() && !ring ? WeightBands.of(assignment, settings, bandOffset) : Map.of();
    }

    /** Far cheaper to make and to compare than its message, which is then built once. */
    record Name(String region, String zone, String subZone) {
        Locality toProto() {
            return Locality.newBuilder()
                    .setRegion(region)
                    .setZone(zone)
                    .setSubZone(subZone)
                    .build();
        }
    }

    Name of(Target target) {
        if (ringIsFull) {
            return new Name("", "", "");
        }
        Endpoint endpoint = target.endpoint();
        boolean byLoad = kind.isGrpc()
                ? Clusters.grpcPicksByLoad(settings) && endpoint.state() != Endpoint.State.WARMING
                : kind == ClientNode.ClientKind.ENVOY && Clusters.envoyPicksLocalityFirst(settings);
        if (byLoad) {
            // Least request works within a locality, so localities are as large as the weights allow.
            String side = settings.sideOf(endpoint.labels());
            return new Name(
                    target.datacenter(),
                    settings.zoneAffinity() ? endpoint.zone() : "",
                    side.isEmpty() ? "" : "side " + side);
        }
        if (!kind.isGrpc() && kind != ClientNode.ClientKind.ARMERIA) {
            return new Name(target.datacenter(), endpoint.zone(), "");
        }
        // These obey only the weights of localities, and keep a connection for as long as its locality's name stays.
        Band band = bands.get(endpoint.address());
        return band == null
                ? new Name(
                        target.datacenter(), endpoint.zone(), endpoint.address().toString())
                : new Name(target.datacenter(), band.part().zone(), band.name());
    }

    /** Its weight beside the others of its locality. */
    int weightWithin(Target target) {
        return ring || bands.containsKey(target.endpoint().address()) ? 1 : target.weight();
    }
}
