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
import io.envoyproxy.envoy.service.secret.v3.SecretDiscoveryServiceGrpc;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Binds ADS and the five single-resource services, each in both variants, to streams. */
final class DiscoveryServices {
    private final XdsContext context;
    private final int maxStreams;

    DiscoveryServices(XdsContext context, int maxStreams) {
        this.context = context;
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
                        RouteDiscoveryServiceGrpc.getDeltaRoutesMethod()),
                bind(
                        ResourceType.SECRET,
                        SecretDiscoveryServiceGrpc.getStreamSecretsMethod(),
                        SecretDiscoveryServiceGrpc.getDeltaSecretsMethod()));
    }

    private ServerServiceDefinition bind(
            @Nullable ResourceType type,
            MethodDescriptor<DiscoveryRequest, DiscoveryResponse> sotw,
            MethodDescriptor<DeltaDiscoveryRequest, DeltaDiscoveryResponse> delta) {
        MethodDescriptor<SkimmedRequest, EncodedResponse> whole =
                sotw.toBuilder(SotwProtocol.SKIMMER, EncodedResponse.MARSHALLER).build();
        MethodDescriptor<SkimmedRequest, EncodedResponse> incremental = delta.toBuilder(
                        DeltaProtocol.SKIMMER, EncodedResponse.MARSHALLER)
                .build();
        // The schema is what reflection shows.
        ServiceDescriptor service = ServiceDescriptor.newBuilder(Objects.requireNonNull(sotw.getServiceName()))
                .setSchemaDescriptor(sotw.getSchemaDescriptor())
                .addMethod(whole)
                .addMethod(incremental)
                .build();
        return ServerServiceDefinition.builder(service)
                .addMethod(whole, (call, headers) -> admit(new XdsStream(context, call, new SotwProtocol(), type)))
                .addMethod(
                        incremental, (call, headers) -> admit(new XdsStream(context, call, new DeltaProtocol(), type)))
                .build();
    }

    private ServerCall.Listener<SkimmedRequest> admit(XdsStream stream) {
        if (context.count() >= maxStreams) {
            stream.end(Status.RESOURCE_EXHAUSTED.withDescription("this worker has its limit of " + maxStreams
                    + " xDS streams; add workers, or raise --max-streams"));
        } else {
            stream.start();
        }
        return stream;
    }
}
