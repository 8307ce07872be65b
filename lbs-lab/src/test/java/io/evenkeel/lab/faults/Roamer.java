package io.evenkeel.lab.faults;

import com.google.common.base.Splitter;
import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.lab.harness.Lab;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An xDS client that keeps what it is sent, and moves to the next worker twice a second. Real clients seldom move, so
 * they would seldom meet a worker that is behind them.
 */
final class Roamer implements Closeable {
    private static final String EDS =
            "type.googleapis.com/" + ClusterLoadAssignment.getDescriptor().getFullName();
    private static final Duration STAY = Duration.ofMillis(500);

    /** An assignment that a worker sent, when by its own word it had read the store up to {@code asOf}. */
    record Sighting(String service, String worker, long asOf, Map<String, Integer> weights) {}

    private final List<String> workers;
    private final List<ManagedChannel> channels;
    private final Set<String> services;

    // Guarded by this.
    private final List<Sighting> sightings = new ArrayList<>();
    private String version = "";
    private @Nullable Visit visit;
    private int moves;

    private Roamer(Datacenter datacenter, List<String> workers, Set<String> services) {
        this.workers = workers;
        this.services = services;
        channels = workers.stream()
                .map(worker -> Grpc.newChannelBuilder(
                                datacenter.server(worker).xds().toString(), InsecureChannelCredentials.create())
                        .build())
                .toList();
    }

    static Roamer start(Lab lab, Datacenter datacenter, Set<String> services) {
        Roamer roamer = lab.own(new Roamer(datacenter, datacenter.workers(), services));
        Ticker.start(lab, "roamer", STAY, roamer::move);
        return roamer;
    }

    /** What one worker sends a client that has nothing yet. */
    static List<Sighting> askAfresh(Datacenter datacenter, String worker, Set<String> services) {
        try (Roamer client = new Roamer(datacenter, List.of(worker), services)) {
            client.move();
            return Lab.await(worker + " to serve a new client")
                    .until(client::sightings, seen -> seen.size() >= services.size());
        }
    }

    synchronized List<Sighting> sightings() {
        return List.copyOf(sightings);
    }

    private synchronized void move() {
        if (visit != null) {
            visit.requests.cancel("moving on", null);
        }
        int next = moves++ % workers.size();
        channels.get(next).resetConnectBackoff();
        visit = new Visit(workers.get(next), channels.get(next));
        visit.ask("");
    }

    @Override
    public void close() {
        channels.forEach(ManagedChannel::shutdownNow);
    }

    private static Sighting read(String worker, String version, Any resource) {
        try {
            ClusterLoadAssignment assignment = resource.unpack(ClusterLoadAssignment.class);
            Map<String, Integer> weights = new HashMap<>();
            assignment
                    .getEndpointsList()
                    .forEach(locality -> locality.getLbEndpointsList().forEach(row -> {
                        SocketAddress address = row.getEndpoint().getAddress().getSocketAddress();
                        weights.put(
                                address.getAddress() + ":" + address.getPortValue(),
                                row.getLoadBalancingWeight().getValue());
                    }));
            long asOf = Long.parseLong(Splitter.on('/').splitToList(version).get(1));
            return new Sighting(assignment.getClusterName(), worker, asOf, weights);
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Visit implements StreamObserver<DiscoveryResponse> {
        private final String worker;
        private final ClientCallStreamObserver<DiscoveryRequest> requests;

        Visit(String worker, ManagedChannel channel) {
            this.worker = worker;
            requests = (ClientCallStreamObserver<DiscoveryRequest>)
                    AggregatedDiscoveryServiceGrpc.newStub(channel).streamAggregatedResources(this);
        }

        void ask(String nonce) {
            requests.onNext(DiscoveryRequest.newBuilder()
                    .setNode(Node.newBuilder().setId("roamer").setUserAgentName("envoy"))
                    .setTypeUrl(EDS)
                    .addAllResourceNames(services)
                    .setVersionInfo(version)
                    .setResponseNonce(nonce)
                    .build());
        }

        @Override
        public void onNext(DiscoveryResponse response) {
            synchronized (Roamer.this) {
                if (equals(visit)) {
                    version = response.getVersionInfo();
                    response.getResourcesList().forEach(resource -> sightings.add(read(worker, version, resource)));
                    ask(response.getNonce());
                }
            }
        }

        /** A worker that is down is tried again at its next turn. */
        @Override
        public void onError(Throwable cause) {}

        @Override
        public void onCompleted() {}
    }
}
