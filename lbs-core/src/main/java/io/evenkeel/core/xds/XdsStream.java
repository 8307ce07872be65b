package io.evenkeel.core.xds;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.ObjectArrays;
import com.google.protobuf.Parser;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.control.routing.Selector;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's stream: its subscriptions, and when each may be answered. Subclasses translate one variant of the
 * protocol. The stream's monitor guards all of its state, and nothing blocks while holding it.
 */
abstract class XdsStream<Q> extends ServerCall.Listener<Request> {
    /** grpc-js drops every connection on each change, so it hears of new weights only this often. */
    static final Duration NODE_WEIGHT_PERIOD = Duration.ofSeconds(30);

    static final int MAX_NAMES = Limits.SERVICES;
    static final int MAX_NAME_LENGTH = 1024;
    private static final int MAX_REASON_LENGTH = 1024;

    /** Thousands of streams have the same names. One copy takes less memory, and compares faster. */
    static final Interner<String> TEXTS = Interners.newWeakInterner();

    private static final Logger LOG = LoggerFactory.getLogger(XdsStream.class);

    private final Hub hub;
    private final Lane lane;
    private final ServerCall<Request, Response> call;
    private final @Nullable ResourceType onlyType;
    private final String peer;
    private final AckClock ackClock;
    /** In the order of their types. A push is bound by cache misses, and a map would add several. */
    private Subscription[] subscriptions = {};

    private @Nullable Client client;
    private long nonces;
    private boolean headersSent;
    /** Whether the lane has this stream on its list. */
    private boolean due;

    private boolean waiting;
    private boolean closed;

    /** {@code onlyType} is null for ADS. */
    XdsStream(Hub hub, ServerCall<Request, Response> call, @Nullable ResourceType onlyType) {
        this.hub = hub;
        this.call = call;
        this.onlyType = onlyType;
        lane = hub.lane();
        peer = TEXTS.intern(String.valueOf(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))
                .replace("/", ""));
        ackClock = hub.newAckClock();
    }

    /** The fields that requests of both variants have. */
    record Header(Node node, String typeUrl, @Nullable String refusal) {}

    abstract boolean isDelta();

    abstract Parser<Q> parser();

    abstract Header header(Q request);

    /** Applies a request's wishes. {@code first} marks the stream's first request of that type. */
    abstract void read(Q request, Subscription subscription, boolean first);

    /** The response that conveys a difference, if the client needs one. Records it with {@link Subscription#sent}. */
    abstract Optional<Response> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, long nonce);

    /** Not under the monitor: the JVM would inflate it to hold the first identity hash, and each push would miss the cache on it. */
    final void start() {
        lane.streams().add(this);
        call.request(1);
    }

    /** The client's address, which tells its connection from others. */
    final String peer() {
        return peer;
    }

    @Override
    public final void onMessage(Request request) {
        receive(request);
        call.request(1);
    }

    @Override
    public final void onReady() {
        flush();
    }

    @Override
    public final void onHalfClose() {
        end(Status.OK);
    }

    @Override
    public final void onCancel() {
        close();
    }

    @Override
    public final void onComplete() {
        close();
    }

    private synchronized void receive(Request request) {
        if (closed) {
            return;
        }
        try {
            Subscription acknowledged = onlyAcknowledges(request);
            if (acknowledged == null) {
                handle(request);
            } else {
                answered(acknowledged, request.nonce(), null);
            }
        } catch (InvalidValueException e) {
            end(Status.INVALID_ARGUMENT.withDescription(e.getMessage()));
        }
        flush();
    }

    /** The subscription that a request is about, if the request changes nothing in it and refuses nothing. */
    private @Nullable Subscription onlyAcknowledges(Request request) {
        for (Subscription subscription : subscriptions) {
            if (subscription.type().hasUrl(request.typeUrl())) {
                return !request.refuses() && subscription.standing() == request.wishes() ? subscription : null;
            }
        }
        return null;
    }

    private void answered(Subscription subscription, long nonce, @Nullable String reason) {
        if (!subscription.answered(nonce, reason)) {
            return;
        }
        if (reason != null) {
            hub.refused(Objects.requireNonNull(client), subscription.type(), reason);
        }
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            ackClock.answered(reason == null, lane.streams().size());
        }
    }

    private void handle(Request skimmed) {
        Q request = skimmed.parse(parser());
        Header header = header(request);
        if (client == null) {
            // Python and Node send their node in a stream's first request only.
            client = Client.of(header.node(), onlyType == null, isDelta(), hub.datacenter());
        }
        Optional<ResourceType> type = type(header.typeUrl());
        if (type.isEmpty()) {
            return;
        }
        Subscription subscription = subscription(type.get());
        boolean first = subscription == null;
        if (subscription == null) {
            subscription = new Subscription(type.get(), client);
            subscriptions = ObjectArrays.concat(subscriptions, subscription);
            Arrays.sort(subscriptions, Comparator.comparing(Subscription::type));
        }
        answered(subscription, skimmed.nonce(), header.refusal() == null ? null : oneLine(header.refusal()));
        read(request, subscription, first);
        if (!isDelta()) {
            subscription.stand(skimmed.wishes());
        }
        Subscription clusters = subscription(ResourceType.CLUSTER);
        if (first && type.get() == ResourceType.ASSIGNMENT && clusters != null) {
            // A cluster that was edited while the client was away is warming already; see respond().
            subscription.names().stream().filter(clusters::wasSentHere).forEach(subscription::owe);
        }
    }

    private @Nullable Subscription subscription(ResourceType type) {
        for (Subscription subscription : subscriptions) {
            if (subscription.type() == type) {
                return subscription;
            }
        }
        return null;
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
        if (subscription.nameCount() >= MAX_NAMES && !subscription.hasName(name)) {
            throw new InvalidValueException(
                    "resource_names", name, "at most " + MAX_NAMES + " names of a type on one stream");
        }
        if (subscription.type() == ResourceType.ASSIGNMENT && !subscription.hasName(name)) {
            hub.shards().add(name);
        }
        subscription.subscribe(TEXTS.intern(name));
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            lane.follow(Selector.serviceOf(name), this);
        }
    }

    final void unsubscribe(Subscription subscription, String name) {
        if (subscription.type() == ResourceType.ASSIGNMENT && subscription.hasName(name)) {
            hub.shards().remove(name);
        }
        subscription.unsubscribe(name);
        String service = Selector.serviceOf(name);
        if (subscription.type() == ResourceType.ASSIGNMENT && !subscription.follows(service)) {
            lane.unfollow(service, this);
        }
    }

    /** Notes that these services' resources may have changed. Returns whether the lane now owes it a {@link #push}. */
    final synchronized boolean changed(Set<String> services) {
        Arrays.stream(subscriptions).forEach(subscription -> subscription.changed(services));
        return becomeDue();
    }

    /** Like {@link #changed}, when only the assignment can have. */
    final synchronized boolean assignmentChanged(String service, long at) {
        Subscription assignments = subscription(ResourceType.ASSIGNMENT);
        if (assignments == null) {
            return false;
        }
        assignments.changed(service);
        ackClock.changed(at);
        return becomeDue();
    }

    private boolean becomeDue() {
        boolean newly = !due;
        due = true;
        return newly;
    }

    final synchronized void push() {
        due = false;
        try {
            flush();
        } catch (RuntimeException e) {
            // Left open, it would miss this change for good, and so would the streams after it in its lane's task.
            LOG.error("Cannot push to the client at {}; ending its stream, so that it asks again", peer, e);
            end(Status.INTERNAL.withDescription("a push failed; this worker's log says why"));
        } catch (OutOfMemoryError e) {
            // Of direct memory, which does not end the process. gRPC has ended the call.
            LOG.error("No buffer for a push to the client at {}; raise -XX:MaxDirectMemorySize", peer, e);
            close();
        }
    }

    final synchronized boolean isAheadOf(Catalog catalog) {
        return Arrays.stream(subscriptions)
                .anyMatch(subscription -> subscription.progress().isAheadOf(catalog));
    }

    final synchronized void rewind(long storeRevision) {
        Arrays.stream(subscriptions)
                .forEach(subscription -> subscription.progress().rewind(storeRevision));
        flush();
    }

    /** Answers each subscription that has news, for as long as the transport takes more. */
    final synchronized void flush() {
        Catalog catalog = hub.catalog();
        if (closed || catalog == null) {
            return;
        }
        boolean ahead = false;
        for (Subscription subscription : subscriptions) {
            if (subscription.mayAnswer(catalog) && call.isReady()) {
                respond(subscription, subscription.difference(catalog), catalog);
            }
            ahead |= subscription.progress().isAheadOf(catalog);
        }
        if (ahead != waiting) {
            waiting = ahead;
            hub.setWaiting(this, ahead);
            // The catalog may have moved on before this stream was listed as waiting for it.
            flush();
        }
    }

    private void respond(Subscription subscription, Subscription.Difference difference, Catalog catalog) {
        Optional<Response> response = write(subscription, difference, catalog, ++nonces);
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            ackClock.flushed(response.isPresent());
        }
        if (response.isEmpty()) {
            return;
        }
        if (!headersSent) {
            headersSent = true;
            call.sendHeaders(new Metadata());
        }
        call.sendMessage(response.get());
        hub.responded(subscription.type());
        Subscription assignments = subscription(ResourceType.ASSIGNMENT);
        if (assignments == null || client == null) {
            return;
        }
        if (subscription.type() == ResourceType.CLUSTER) {
            // An edited cluster stays warming in Envoy until its assignment comes again, changed or not.
            difference.changed().stream()
                    .map(Resource::name)
                    .filter(assignments::hasName)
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
        call.close(status, new Metadata());
    }

    private synchronized void close() {
        closed = true;
        Subscription assignments = subscription(ResourceType.ASSIGNMENT);
        if (assignments != null) {
            for (String name : assignments.names()) {
                lane.unfollow(Selector.serviceOf(name), this);
                hub.shards().remove(name);
            }
        }
        lane.streams().remove(this);
        hub.setWaiting(this, false);
        subscriptions = new Subscription[0];
    }

    /** Null until the client has said who it is. */
    final synchronized @Nullable Client client() {
        return client;
    }

    final synchronized boolean hasAccepted(String service, long revision, Catalog catalog) {
        Subscription assignments = subscription(ResourceType.ASSIGNMENT);
        return assignments == null || assignments.hasAccepted(service, revision, catalog);
    }

    final synchronized boolean isRefusing() {
        return Arrays.stream(subscriptions).anyMatch(Subscription::isRefusing);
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
                        Arrays.stream(subscriptions).map(Subscription::status).toList()));
    }

    private static String oneLine(String reason) {
        return CharMatcher.javaIsoControl().collapseFrom(Ascii.truncate(reason, MAX_REASON_LENGTH, "..."), ' ');
    }
}
