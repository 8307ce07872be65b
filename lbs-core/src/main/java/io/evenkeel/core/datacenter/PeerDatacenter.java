package io.evenkeel.core.datacenter;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.Resource;
import io.envoyproxy.envoy.service.endpoint.v3.EndpointDiscoveryServiceGrpc;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.core.xds.Assignments;
import io.evenkeel.core.xds.XdsServer;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.DatacenterLoadsGrpc;
import io.evenkeel.proto.v1.pools.DatacenterQuery;
import io.evenkeel.sources.SourceSubscription;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One other datacenter, followed over one delta EDS stream. Speaking xDS gets us what every client gets: no older table
 * after a change of worker, and no deletion by a store that was just wiped. All state belongs to the one thread.
 */
final class PeerDatacenter {
    private static final Logger LOG = LoggerFactory.getLogger(PeerDatacenter.class);
    private static final long RETRY_MILLIS = 1000;
    private static final Duration LOAD_DEADLINE = Duration.ofSeconds(10);

    private final String datacenter;
    private final List<ManagedChannel> workers;
    private final Node node;
    private final ScheduledExecutorService thread;
    private final Map<String, Consumer<List<Endpoint>>> listeners = new HashMap<>();
    private final Map<String, String> versions = new HashMap<>();

    private @Nullable StreamObserver<DeltaDiscoveryRequest> stream;
    private boolean retrying;
    private int attempts;
    private volatile boolean failing;

    PeerDatacenter(
            String datacenter,
            List<ManagedChannel> workers,
            String self,
            ScheduledExecutorService thread,
            MeterRegistry meters) {
        this.datacenter = datacenter;
        this.workers = workers;
        this.thread = thread;
        node = Node.newBuilder()
                .setId(self)
                .setUserAgentName("evenkeel")
                .setMetadata(Struct.newBuilder()
                        .putFields(
                                XdsServer.PEER_KEY,
                                Value.newBuilder().setStringValue(datacenter).build()))
                .build();
        Gauge.builder("evenkeel.peer.unreachable", () -> failing ? 1 : 0)
                .tag("datacenter", datacenter)
                .register(meters);
    }

    SourceSubscription follow(String service, Consumer<List<Endpoint>> listener) {
        thread.execute(() -> {
            listeners.put(service, listener);
            if (stream != null) {
                stream.onNext(DeltaDiscoveryRequest.newBuilder()
                        .addResourceNamesSubscribe(service)
                        .build());
            } else if (!retrying) {
                connect();
            }
        });
        return () -> thread.execute(() -> {
            if (listeners.remove(service, listener)) {
                versions.remove(service);
                if (stream != null) {
                    stream.onNext(DeltaDiscoveryRequest.newBuilder()
                            .addResourceNamesUnsubscribe(service)
                            .build());
                }
            }
        });
    }

    /** Asks the worker that the stream is on. A question that fails is not repeated, since the next round asks anew. */
    void askLoad(String service, Consumer<DatacenterLoad> listener) {
        thread.execute(() -> Futures.addCallback(
                DatacenterLoadsGrpc.newFutureStub(workers.get(Math.floorMod(attempts - 1, workers.size())))
                        .withDeadlineAfter(LOAD_DEADLINE)
                        .getLoad(
                                DatacenterQuery.newBuilder().setService(service).build()),
                new FutureCallback<>() {
                    @Override
                    public void onSuccess(@Nullable DatacenterLoad load) {
                        listener.accept(requireNonNull(load));
                    }

                    @Override
                    public void onFailure(Throwable cause) {
                        LOG.debug("{}: datacenter {} did not give its load", service, datacenter, cause);
                    }
                },
                thread));
    }

    private void connect() {
        retrying = false;
        if (listeners.isEmpty()) {
            failing = false;
            return;
        }
        ManagedChannel worker = workers.get(Math.floorMod(attempts++, workers.size()));
        worker.resetConnectBackoff();
        stream = EndpointDiscoveryServiceGrpc.newStub(worker)
                .withExecutor(thread)
                .deltaEndpoints(new PeerResponses());
        // The digest is left off each version, so that everything is sent again and tells us that the peer is back.
        stream.onNext(DeltaDiscoveryRequest.newBuilder()
                .setNode(node)
                .addAllResourceNamesSubscribe(listeners.keySet())
                .putAllInitialResourceVersions(
                        Maps.transformValues(versions, version -> version.substring(0, version.lastIndexOf('/') + 1)))
                .build());
    }

    private final class PeerResponses implements StreamObserver<DeltaDiscoveryResponse> {
        @Override
        public void onNext(DeltaDiscoveryResponse response) {
            if (failing) {
                LOG.info("Datacenter {} answers again", datacenter);
                failing = false;
            }
            DeltaDiscoveryRequest.Builder answer =
                    DeltaDiscoveryRequest.newBuilder().setResponseNonce(response.getNonce());
            for (Resource resource : response.getResourcesList()) {
                try {
                    tell(resource.getName(), endpoints(resource.getResource().unpack(ClusterLoadAssignment.class)));
                    if (listeners.containsKey(resource.getName())) {
                        versions.put(resource.getName(), resource.getVersion());
                    }
                } catch (InvalidProtocolBufferException | IllegalArgumentException e) {
                    LOG.warn(
                            "Datacenter {} sent an unusable table, and its last one stands: {}",
                            datacenter,
                            e.getMessage());
                    answer.getErrorDetailBuilder().setMessage(String.valueOf(e.getMessage()));
                }
            }
            for (String service : response.getRemovedResourcesList()) {
                versions.remove(service);
                tell(service, List.of());
            }
            if (stream != null) {
                stream.onNext(answer.build());
            }
        }

        @Override
        public void onError(Throwable cause) {
            Status status = Status.fromThrowable(cause);
            if (!failing) {
                LOG.warn(
                        "Cannot follow datacenter {}, so its last tables stand: {} {}",
                        datacenter,
                        status.getCode(),
                        status.getDescription());
            }
            failing = true;
            stream = null;
            retrying = true;
            // Every worker here lost the same peer at the same moment.
            long pause = ThreadLocalRandom.current().nextLong(RETRY_MILLIS / 2, RETRY_MILLIS);
            var unused = thread.schedule(PeerDatacenter.this::connect, pause, TimeUnit.MILLISECONDS);
        }

        @Override
        public void onCompleted() {
            onError(Status.UNAVAILABLE.withDescription("it closed the stream").asRuntimeException());
        }
    }

    private void tell(String service, List<Endpoint> endpoints) {
        listeners.getOrDefault(service, gone -> {}).accept(endpoints);
    }

    private static List<Endpoint> endpoints(ClusterLoadAssignment assignment) {
        Map<Address, Endpoint> endpoints = new TreeMap<>();
        for (LocalityLbEndpoints locality : assignment.getEndpointsList()) {
            for (LbEndpoint row : locality.getLbEndpointsList()) {
                SocketAddress socket = row.getEndpoint().getAddress().getSocketAddress();
                Address address = Address.parse(HostAndPort.fromParts(socket.getAddress(), socket.getPortValue())
                        .toString());
                Struct labels = row.getMetadata()
                        .getFilterMetadataOrDefault(Assignments.LABELS_KEY, Struct.getDefaultInstance());
                endpoints.put(
                        address,
                        new Endpoint(
                                address,
                                "",
                                locality.getLocality().getZone(),
                                Maps.transformValues(labels.getFieldsMap(), Value::getStringValue),
                                row.getLoadBalancingWeight().getValue(),
                                Endpoint.State.ACTIVE,
                                Map.of(),
                                1));
            }
        }
        return List.copyOf(endpoints.values());
    }
}
