package io.evenkeel.core.xds;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.core.routing.Selector;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One client's stream: its subscriptions, and when each may be answered. Subclasses translate one variant of the
 * protocol. The stream's monitor guards all of its state, and nothing blocks while holding it.
 */
abstract class XdsStream<Q, R> implements StreamObserver<Q> {
    /** grpc-js drops every connection on each change, so it hears of new weights only this often. */
    static final Duration NODE_WEIGHT_PERIOD = Duration.ofSeconds(30);

    static final int MAX_NAMES = Limits.SERVICES;
    static final int MAX_NAME_LENGTH = 1024;
    private static final int MAX_REASON_LENGTH = 1024;

    private final Hub hub;
    private final ServerCallStreamObserver<R> call;
    private final @Nullable ResourceType onlyType;
    private final String peer;
    private final AckClock ackClock;
    private final Map<ResourceType, Subscription> subscriptions = new EnumMap<>(ResourceType.class);
    private @Nullable Client client;
    private long nonces;
    private boolean closed;

    /** {@code onlyType} is null for ADS. */
    XdsStream(Hub hub, ServerCallStreamObserver<R> call, @Nullable ResourceType onlyType, String peer) {
        this.hub = hub;
        this.call = call;
        this.onlyType = onlyType;
        this.peer = peer;
        this.ackClock = hub.newAckClock();
    }

    /** The fields that requests of both variants have. */
    record Header(
            Node node,
            String typeUrl,
            String nonce,
            @Nullable String refusal) {}

    abstract boolean isDelta();

    abstract Header header(Q request);

    /** Applies a request's wishes. {@code first} marks the stream's first request of that type. */
    abstract void read(Q request, Subscription subscription, boolean first);

    /** The response that conveys a difference, if the client needs one. Records it with {@link Subscription#sent}. */
    abstract Optional<R> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, String nonce);

    @Override
    public final synchronized void onNext(Q request) {
        if (closed) {
            return;
        }
        try {
            handle(request);
        } catch (InvalidValueException e) {
            end(Status.INVALID_ARGUMENT.withDescription(e.getMessage()));
        }
        flush();
    }

    @Override
    public final void onError(Throwable cause) {
        close();
    }

    @Override
    public final void onCompleted() {
        end(Status.OK);
    }

    private void handle(Q request) {
        Header header = header(request);
        if (client == null) {
            // Python and Node send their node in a stream's first request only.
            client = Client.of(header.node(), onlyType == null, isDelta(), hub.datacenter());
        }
        Optional<ResourceType> type = type(header.typeUrl());
        if (type.isEmpty()) {
            return;
        }
        Subscription subscription = subscriptions.get(type.get());
        boolean first = subscription == null;
        if (subscription == null) {
            subscription = new Subscription(type.get(), client);
            subscriptions.put(type.get(), subscription);
        }
        String reason = header.refusal() == null ? null : oneLine(header.refusal());
        boolean answered = subscription.answered(header.nonce(), reason);
        if (answered && reason != null) {
            hub.refused(client, type.get(), reason);
        }
        if (answered && type.get() == ResourceType.ASSIGNMENT) {
            ackClock.answered(reason == null);
        }
        read(request, subscription, first);
        Subscription clusters = subscriptions.get(ResourceType.CLUSTER);
        if (first && type.get() == ResourceType.ASSIGNMENT && clusters != null) {
            // A cluster that was edited while the client was away is warming already; see respond().
            subscription.names().stream().filter(clusters::wasSentHere).forEach(subscription::owe);
        }
    }

    /** Empty for a type that we do not serve. An ADS client may ask for any, and then waits as for a missing name. */
    private Optional<ResourceType> type(String url) {
        if (onlyType == null && url.isEmpty()) {
            throw new InvalidValueException("type_url", url, "a resource type in every ADS request");
        }
        if (onlyType != null && !url.isEmpty() && !url.equals(onlyType.url())) {
            throw new InvalidValueException("type_url", url, onlyType.url() + " on this service");
        }
        return onlyType == null ? ResourceType.of(url) : Optional.of(onlyType);
    }

    final void subscribe(Subscription subscription, String name) {
        if (name.length() > MAX_NAME_LENGTH) {
            throw new InvalidValueException("resource_names", name, "at most " + MAX_NAME_LENGTH + " characters");
        }
        if (subscription.names().size() >= MAX_NAMES && !subscription.names().contains(name)) {
            throw new InvalidValueException(
                    "resource_names", name, "at most " + MAX_NAMES + " names of a type on one stream");
        }
        subscription.subscribe(name);
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            hub.follow(Selector.serviceOf(name), this);
        }
    }

    final void unsubscribe(Subscription subscription, String name) {
        subscription.unsubscribe(name);
        String service = Selector.serviceOf(name);
        if (subscription.type() == ResourceType.ASSIGNMENT && !subscription.follows(service)) {
            hub.unfollow(service, this);
        }
    }

    /** Takes note that these services' resources may have changed, and sends what it can. */
    final synchronized void changed(Collection<String> services) {
        subscriptions.values().forEach(subscription -> services.forEach(subscription::changed));
        flush();
    }

    final synchronized void assignmentChanged(String service, long at) {
        Subscription assignments = subscriptions.get(ResourceType.ASSIGNMENT);
        if (assignments != null) {
            assignments.changed(service);
            ackClock.changed(at);
            flush();
        }
    }

    final synchronized void rewind(long storeRevision) {
        subscriptions.values().forEach(subscription -> subscription.rewind(storeRevision));
        flush();
    }

    /** Answers each subscription that has news, for as long as the transport takes more. */
    final synchronized void flush() {
        Catalog catalog = hub.catalog();
        if (closed || catalog == null) {
            return;
        }
        for (Subscription subscription : subscriptions.values()) {
            if (call.isReady()) {
                subscription.difference(catalog).ifPresent(difference -> respond(subscription, difference, catalog));
            }
        }
        boolean ahead = subscriptions.values().stream().anyMatch(subscription -> subscription.isAheadOf(catalog));
        if (hub.setWaiting(this, ahead)) {
            // The catalog may have moved on before this stream was listed as waiting for it.
            flush();
        }
    }

    private void respond(Subscription subscription, Subscription.Difference difference, Catalog catalog) {
        Optional<R> response = write(subscription, difference, catalog, Long.toString(++nonces));
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            ackClock.flushed(response.isPresent());
        }
        if (response.isEmpty()) {
            return;
        }
        call.onNext(response.get());
        hub.responded(subscription.type());
        Subscription assignments = subscriptions.get(ResourceType.ASSIGNMENT);
        if (assignments == null || client == null) {
            return;
        }
        if (subscription.type() == ResourceType.CLUSTER) {
            // An edited cluster stays warming in Envoy until its assignment comes again, changed or not.
            difference.changed().stream()
                    .map(Resource::name)
                    .filter(assignments.names()::contains)
                    .forEach(assignments::owe);
        } else if (subscription == assignments
                && client.kind() == Client.Kind.GRPC_NODE
                && !assignments.weightsPaused()) {
            assignments.pauseWeights(true);
            hub.timer().after(NODE_WEIGHT_PERIOD, () -> resumeWeights(assignments));
        }
    }

    private synchronized void resumeWeights(Subscription assignments) {
        assignments.pauseWeights(false);
        flush();
    }

    final synchronized void end(Status status) {
        if (closed) {
            return;
        }
        close();
        if (status.isOk()) {
            call.onCompleted();
        } else {
            call.onError(status.asRuntimeException());
        }
    }

    final synchronized void close() {
        closed = true;
        Subscription assignments = subscriptions.get(ResourceType.ASSIGNMENT);
        hub.remove(this, assignments == null ? List.of() : assignments.names());
        subscriptions.clear();
    }

    /** Null until the client has said who it is. */
    final synchronized @Nullable Client client() {
        return client;
    }

    final synchronized boolean isRefusing() {
        return subscriptions.values().stream().anyMatch(Subscription::isRefusing);
    }

    /** Empty until the client has said who it is. */
    final synchronized Optional<ClientStatus> status() {
        return Optional.ofNullable(client)
                .map(known -> new ClientStatus(
                        InvalidValueException.printable(known.id()),
                        InvalidValueException.printable(known.zone()),
                        known.agent(),
                        peer,
                        isDelta(),
                        subscriptions.values().stream()
                                .map(Subscription::status)
                                .toList()));
    }

    private static String oneLine(String reason) {
        return CharMatcher.javaIsoControl().collapseFrom(Ascii.truncate(reason, MAX_REASON_LENGTH, "..."), ' ');
    }
}
