package io.evenkeel.client.resolve;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multimap;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.evenkeel.client.Backoff;
import io.evenkeel.client.resolve.proto.XdsProtos;
import io.grpc.CallOptions;
import io.grpc.EquivalentAddressGroup;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One incremental ADS stream for clusters and assignments, opened again whenever it ends. Unlike state-of-the-world xDS it
 * says at once that a service does not exist, so a fallback need not wait for a timer. What was last accepted stands
 * until the control plane says otherwise. All state belongs to the one thread.
 */
final class XdsSession {
    private static final Logger LOG = LoggerFactory.getLogger(ControlPlane.class);
    private static final int MAX_RESPONSE_BYTES = 128 << 20;
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);
    private static final Status CLOSED = Status.UNAVAILABLE.withDescription("the ControlPlane has been closed");
    static final MethodDescriptor<XdsProtos.Request, XdsProtos.Response> ADS = MethodDescriptor.newBuilder(
                    ProtoUtils.marshaller(XdsProtos.Request.getDefaultInstance()),
                    ProtoUtils.marshaller(XdsProtos.Response.getDefaultInstance()))
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName("envoy.service.discovery.v3.AggregatedDiscoveryService/DeltaAggregatedResources")
            .build();

    /** Told on the session's thread. */
    interface Watcher {
        /** A service that does not exist has neither endpoints nor a config. */
        void answered(List<EquivalentAddressGroup> endpoints, Optional<Map<String, ?>> serviceConfig);

        /** Only before the first answer. */
        void unanswered(Status why);
    }

    private final String address;
    private final ManagedChannel channel;
    private final XdsProtos.Node node;
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1,
            new ThreadFactoryBuilder()
                    .setNameFormat("evenkeel-xds")
                    .setDaemon(true)
                    .build(),
            new ThreadPoolExecutor.DiscardPolicy());
    private final Backoff backoff = new Backoff(LONGEST_PAUSE, new SplittableRandom());
    private final Multimap<String, Watcher> watchers = LinkedHashMultimap.create();
    private final Held<Map<String, ?>> clusters =
            new Held<>("type.googleapis.com/envoy.config.cluster.v3.Cluster", XdsResources::serviceConfig);
    private final Held<List<EquivalentAddressGroup>> assignments =
            new Held<>("type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment", XdsResources::endpoints);
    private final List<Held<?>> types = List.of(clusters, assignments);

    private @Nullable StreamObserver<XdsProtos.Request> stream;
    private boolean pausing;
    private boolean failing;
    private volatile boolean closed;

    XdsSession(String address, ManagedChannel channel, XdsProtos.Node node) {
        this.address = address;
        this.channel = channel;
        this.node = node;
    }

    void watch(String name, Watcher watcher) {
        if (closed) {
            watcher.unanswered(CLOSED);
            return;
        }
        thread.execute(() -> {
            boolean subscribed = watchers.containsKey(name);
            watchers.put(name, watcher);
            if (subscribed) {
                tell(name, watcher);
            } else if (stream != null) {
                types.forEach(type -> send(type.request().addSubscribe(name)));
            } else if (!pausing) {
                connect();
            }
        });
    }

    void unwatch(String name, Watcher watcher) {
        thread.execute(() -> {
            if (watchers.remove(name, watcher) && !watchers.containsKey(name)) {
                for (Held<?> type : types) {
                    type.forget(name);
                    send(type.request().addUnsubscribe(name));
                }
            }
        });
    }

    void close() {
        closed = true;
        thread.execute(() -> {
            // Or their calls would wait for ever.
            tellUnanswered(CLOSED);
            channel.shutdownNow();
            thread.shutdownNow();
        });
    }

    private void connect() {
        pausing = false;
        if (watchers.isEmpty()) {
            // A first request that names nothing would subscribe to every cluster.
            return;
        }
        // Ours is the only pause. gRPC's own grows to two minutes.
        channel.resetConnectBackoff();
        CallOptions options = CallOptions.DEFAULT.withExecutor(thread).withMaxInboundMessageSize(MAX_RESPONSE_BYTES);
        stream = ClientCalls.asyncBidiStreamingCall(channel.newCall(ADS, options), new Responses());
        for (Held<?> type : types) {
            // The versions keep a worker that is behind from sending an older table.
            send(type.request().setNode(node).addAllSubscribe(watchers.keySet()).putAllHeldVersions(type.versions));
        }
    }

    private void send(XdsProtos.Request.Builder request) {
        if (stream != null) {
            stream.onNext(request.build());
        }
    }

    private boolean isAnswered(String name) {
        return types.stream().allMatch(type -> type.values.containsKey(name));
    }

    private void tell(String name, Watcher watcher) {
        if (isAnswered(name)) {
            watcher.answered(assignments.get(name).orElse(List.of()), clusters.get(name));
        }
    }

    private void tellUnanswered(Status why) {
        watchers.forEach((name, watcher) -> {
            if (!isAnswered(name)) {
                watcher.unanswered(why);
            }
        });
    }

    private final class Responses implements StreamObserver<XdsProtos.Response> {
        private final long openedAt = System.nanoTime();

        @Override
        public void onNext(XdsProtos.Response response) {
            if (failing) {
                LOG.info("The control plane at {} answers again", address);
                failing = false;
            }
            for (Held<?> type : types) {
                if (type.url.equals(response.getTypeUrl())) {
                    type.take(response).forEach(name -> watchers.get(name).forEach(watcher -> tell(name, watcher)));
                }
            }
        }

        @Override
        public void onError(Throwable cause) {
            // An answer is no sign of health: one that comes just before each failure would make a tight loop.
            if (System.nanoTime() - openedAt > LONGEST_PAUSE.toNanos()) {
                backoff.reset();
                failing = false;
            }
            Status status = Status.fromThrowable(cause);
            String why = "cannot follow the control plane at " + address + ": " + status.getCode() + " "
                    + status.getDescription();
            if (!failing && !closed) {
                LOG.warn("Channels keep their last endpoints; {}", why);
            }
            failing = true;
            stream = null;
            pausing = true;
            // Whatever the control plane said, the status of a call must not look like the endpoint's answer.
            tellUnanswered(Status.UNAVAILABLE.withDescription(why).withCause(status.getCause()));
            var unused =
                    thread.schedule(XdsSession.this::connect, backoff.next().toNanos(), TimeUnit.NANOSECONDS);
        }

        @Override
        public void onCompleted() {
            onError(Status.UNAVAILABLE.withDescription("it closed the stream").asRuntimeException());
        }
    }

    private interface Parser<T> {
        T parse(ByteString body) throws InvalidProtocolBufferException;
    }

    /** The resources of one type. */
    private final class Held<T> {
        final String url;
        final Map<String, String> versions = new HashMap<>();
        /** Empty for what is known not to exist. */
        final Map<String, Optional<T>> values = new HashMap<>();

        private final Parser<T> parser;

        Held(String url, Parser<T> parser) {
            this.url = url;
            this.parser = parser;
        }

        XdsProtos.Request.Builder request() {
            return XdsProtos.Request.newBuilder().setTypeUrl(url);
        }

        Optional<T> get(String name) {
            return values.getOrDefault(name, Optional.empty());
        }

        void forget(String name) {
            versions.remove(name);
            values.remove(name);
        }

        /** Accepts what is usable, refuses the rest, and returns the names that changed. */
        Set<String> take(XdsProtos.Response response) {
            Set<String> changed = new LinkedHashSet<>();
            XdsProtos.Request.Builder answer = request().setNonce(response.getNonce());
            for (XdsProtos.Response.Resource resource : response.getResourcesList()) {
                String name = resource.getName();
                try {
                    if (watchers.containsKey(name)) {
                        values.put(
                                name,
                                Optional.of(parser.parse(resource.getBody().getValue())));
                        versions.put(name, resource.getVersion());
                        changed.add(name);
                    }
                } catch (InvalidProtocolBufferException | IllegalArgumentException e) {
                    String why = "the control plane's answer for " + name + " is unusable: " + e.getMessage();
                    LOG.warn("A channel keeps what it had; {}", why);
                    answer.getRefusalBuilder().setMessage(why);
                    if (!isAnswered(name)) {
                        watchers.get(name)
                                .forEach(watcher -> watcher.unanswered(Status.UNAVAILABLE.withDescription(why)));
                    }
                }
            }
            for (String name : response.getRemovedList()) {
                if (watchers.containsKey(name)) {
                    versions.remove(name);
                    values.put(name, Optional.empty());
                    changed.add(name);
                }
            }
            send(answer);
            return changed;
        }
    }
}
