package io.evenkeel.core.xds;

import io.envoyproxy.envoy.service.cluster.v3.ClusterDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.endpoint.v3.EndpointDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.listener.v3.ListenerDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.route.v3.RouteDiscoveryServiceGrpc;
import io.grpc.Grpc;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Binds ADS and the four single-resource services, each in both variants, to streams. */
final class DiscoveryServices {
    private final Hub hub;
    private final int maxStreams;

    DiscoveryServices(Hub hub, int maxStreams) {
        this.hub = hub;
        this.maxStreams = maxStreams;
    }

    List<ServerServiceDefinition> all() {
        return List.of(
                bind(
                        null,
                        AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod(),
                        AggregatedDiscoveryServiceGrpc.getDeltaAggregatedResourcesMethod()),
                bind(
                        ResourceType.CLUSTER,
                        ClusterDiscoveryServiceGrpc.getStreamClustersMethod(),
                        ClusterDiscoveryServiceGrpc.getDeltaClustersMethod()),
                bind(
                        ResourceType.ASSIGNMENT,
                        EndpointDiscoveryServiceGrpc.getStreamEndpointsMethod(),
                        EndpointDiscoveryServiceGrpc.getDeltaEndpointsMethod()),
                bind(
                        ResourceType.LISTENER,
                        ListenerDiscoveryServiceGrpc.getStreamListenersMethod(),
                        ListenerDiscoveryServiceGrpc.getDeltaListenersMethod()),
                bind(
                        ResourceType.ROUTE,
                        RouteDiscoveryServiceGrpc.getStreamRoutesMethod(),
                        RouteDiscoveryServiceGrpc.getDeltaRoutesMethod()));
    }

    private ServerServiceDefinition bind(
            @Nullable ResourceType type,
            MethodDescriptor<DiscoveryRequest, DiscoveryResponse> sotw,
            MethodDescriptor<DeltaDiscoveryRequest, DeltaDiscoveryResponse> delta) {
        // The schema is what reflection shows.
        ServiceDescriptor service = ServiceDescriptor.newBuilder(Objects.requireNonNull(sotw.getServiceName()))
                .setSchemaDescriptor(sotw.getSchemaDescriptor())
                .addMethod(sotw)
                .addMethod(delta)
                .build();
        return ServerServiceDefinition.builder(service)
                .addMethod(sotw, handler(type, SotwStream::new))
                .addMethod(delta, handler(type, DeltaStream::new))
                .build();
    }

    private interface Variant<Q, R> {
        XdsStream<Q, R> open(Hub hub, ServerCallStreamObserver<R> call, @Nullable ResourceType type, String peer);
    }

    private <Q, R> ServerCallHandler<Q, R> handler(@Nullable ResourceType type, Variant<Q, R> variant) {
        return (call, headers) -> {
            String peer = String.valueOf(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))
                    .replace("/", "");
            ServerCalls.BidiStreamingMethod<Q, R> method = responses -> open(variant, type, peer, responses);
            return ServerCalls.asyncBidiStreamingCall(method).startCall(call, headers);
        };
    }

    private <Q, R> StreamObserver<Q> open(
            Variant<Q, R> variant, @Nullable ResourceType type, String peer, StreamObserver<R> responses) {
        ServerCallStreamObserver<R> call = (ServerCallStreamObserver<R>) responses;
        XdsStream<Q, R> stream = variant.open(hub, call, type, peer);
        call.setOnCancelHandler(stream::close);
        call.setOnReadyHandler(stream::flush);
        if (hub.streams().size() >= maxStreams) {
            stream.end(Status.RESOURCE_EXHAUSTED.withDescription("this worker has its limit of " + maxStreams
                    + " xDS streams; add workers, or raise --max-streams"));
        } else {
            hub.add(stream);
        }
        return stream;
    }
}
