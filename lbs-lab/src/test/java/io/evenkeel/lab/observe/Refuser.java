package io.evenkeel.lab.observe;

import com.google.rpc.Status;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.api.HostPort;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.io.Closeable;
import java.util.List;

/** An xDS client that refuses every assignment of some services. */
final class Refuser implements Closeable {
    private final ManagedChannel channel;
    private final DiscoveryRequest request;
    private final StreamObserver<DiscoveryRequest> requests;

    Refuser(HostPort xds, String node, String service, String reason) {
        this(xds, node, List.of(service), reason);
    }

    Refuser(HostPort xds, String node, List<String> services, String reason) {
        channel = Grpc.newChannelBuilder(xds.toString(), InsecureChannelCredentials.create())
                .build();
        request = DiscoveryRequest.newBuilder()
                .setNode(Node.newBuilder().setId(node).setUserAgentName("envoy"))
                .setTypeUrl("type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment")
                .addAllResourceNames(services)
                .build();
        requests = AggregatedDiscoveryServiceGrpc.newStub(channel).streamAggregatedResources(new StreamObserver<>() {
            @Override
            public void onNext(DiscoveryResponse response) {
                send(request.toBuilder()
                        .setResponseNonce(response.getNonce())
                        .setErrorDetail(Status.newBuilder().setMessage(reason))
                        .build());
            }

            @Override
            public void onError(Throwable cause) {}

            @Override
            public void onCompleted() {}
        });
        send(request);
    }

    private synchronized void send(DiscoveryRequest next) {
        requests.onNext(next);
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
