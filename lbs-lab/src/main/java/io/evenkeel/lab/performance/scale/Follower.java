package io.evenkeel.lab.performance.scale;

import io.envoyproxy.controlplane.cache.Resources;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.Resource;
import io.evenkeel.api.HostPort;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.util.List;
import java.util.function.Consumer;

/** A delta stream of assignments on a connection of its own, which acknowledges each response. Unlike a swarm's, it may be of any size. */
final class Follower implements StreamObserver<DeltaDiscoveryResponse>, Closeable {
    private final ManagedChannel channel;
    private final Consumer<Resource> receiver;
    private final StreamObserver<DeltaDiscoveryRequest> requests;

    Follower(HostPort xds, String node, List<String> names, Consumer<Resource> receiver) {
        this.receiver = receiver;
        channel = Grpc.newChannelBuilderForAddress(xds.host(), xds.port(), InsecureChannelCredentials.create())
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
        requests = AggregatedDiscoveryServiceGrpc.newStub(channel).deltaAggregatedResources(this);
        send(DeltaDiscoveryRequest.newBuilder()
                .setNode(Node.newBuilder().setId(node))
                .addAllResourceNamesSubscribe(names));
    }

    @Override
    public void onNext(DeltaDiscoveryResponse response) {
        send(DeltaDiscoveryRequest.newBuilder().setResponseNonce(response.getNonce()));
        response.getResourcesList().forEach(receiver);
    }

    @Override
    public void onError(Throwable cause) {
        if (!channel.isShutdown()) {
            System.err.println("A stream ended: " + cause);
        }
    }

    @Override
    public void onCompleted() {}

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private synchronized void send(DeltaDiscoveryRequest.Builder request) {
        requests.onNext(request.setTypeUrl(Resources.V3.ENDPOINT_TYPE_URL).build());
    }
}
