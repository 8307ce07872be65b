package io.evenkeel.core.xds;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Lists;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.proto.v1.ClientStatus;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's stream: its life as a gRPC call, and when each of its subscriptions is answered. The stream's monitor guards
 * all of its state, and nothing blocks while holding it.
 */
final class XdsStream extends ServerCall.Listener<SkimmedRequest> implements Subscriptions.RequestListener {
    /** grpc-js drops every connection on each change, so it hears of new weights only this often. */
    static final Duration NODE_WEIGHT_PERIOD = Duration.ofSeconds(30);

    /** Thousands of streams have the same names. One copy takes less memory, and compares faster. */
    static final Interner<String> TEXTS = Interners.newWeakInterner();

    private static final Logger LOG = LoggerFactory.getLogger(XdsStream.class);

    private final XdsContext context;
    private final PushQueue queue;
    private final ServerCall<SkimmedRequest, EncodedResponse> call;
    private final XdsProtocol<?> protocol;
    private final Subscriptions subscriptions;
    private final String peer;
    private final AckTimer ackTimer;

    /** The call's own, which lasts as long. */
    private final Reservation memory = Reservation.current();

    /** How many subscribed resources it counts. */
    private int reserved;

    private long nonces;
    private boolean headersSent;
    /** Whether the queue has this stream on its list. */
    private boolean due;

    private boolean waiting;
    private boolean closed;

    /** {@code onlyType} is null for ADS. */
    XdsStream(
            XdsContext context,
            ServerCall<SkimmedRequest, EncodedResponse> call,
            XdsProtocol<?> protocol,
            @Nullable ResourceType onlyType) {
        this.context = context;
        this.call = call;
        this.protocol = protocol;
        subscriptions = new Subscriptions(onlyType, context.datacenter(), this);
        queue = context.queue();
        peer = TEXTS.intern(String.valueOf(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))
                .replace("/", ""));
        ackTimer = context.newAckTimer();
    }

    /** Not under the monitor: the JVM would inflate it to hold the first identity hash, and each push would miss the cache on it. */
    void start() {
        queue.streams().add(this);
        call.request(1);
    }

    /** The client's address, which tells its connection from others. */
    String peer() {
        return peer;
    }

    @Override
    public void onMessage(SkimmedRequest request) {
        receive(request);
        call.request(1);
    }

    @Override
    public void onReady() {
        flush();
    }

    @Override
    public void onHalfClose() {
        end(Status.OK);
    }

    @Override
    public void onCancel() {
        close();
    }

    @Override
    public void onComplete() {
        close();
    }

    private synchronized void receive(SkimmedRequest request) {
        if (closed) {
            return;
        }
        try {
            subscriptions.read(request, protocol);
        } catch (InvalidValueException e) {
            end(Status.INVALID_ARGUMENT.withDescription(e.getMessage()));
        }
        reserve();
        flush();
    }

    private void reserve() {
        int resources = 0;
        for (Subscription subscription : subscriptions.all()) {
            resources += subscription.size(context.catalog());
        }
        try {
            if (resources > reserved) {
                memory.grow((resources - reserved) * MemoryCosts.SUBSCRIPTION);
            } else if (resources < reserved) {
                memory.shrink((reserved - resources) * MemoryCosts.SUBSCRIPTION);
            }
            reserved = resources;
        } catch (NoRoomException e) {
            end(e.toStatus());
        }
    }

    @Override
    public void answered(ResourceType type, @Nullable String refusal) {
        if (refusal != null) {
            context.refusers().add(this);
            context.refused(Objects.requireNonNull(client()), type, refusal);
        }
        if (type == ResourceType.ASSIGNMENT) {
            ackTimer.answered(refusal == null, queue.streams().size());
        }
    }

    @Override
    public void subscribed(String name) {
        context.shards().add(name);
        queue.addSubscriber(Selector.serviceOf(name), this);
    }

    @Override
    public void unsubscribed(String name, boolean lastOfService) {
        context.shards().remove(name);
        if (lastOfService) {
            queue.removeSubscriber(Selector.serviceOf(name), this);
        }
    }

    /** Notes that these services' resources may have changed. Returns whether the queue now owes it a {@link #push}. */
    synchronized boolean changed(Set<String> services) {
        subscriptions.all().forEach(subscription -> subscription.changed(services));
        return becomeDue();
    }

    /** Like {@link #changed}, when only the assignment can have. */
    synchronized boolean assignmentChanged(String service, long at) {
        Subscription assignments = subscriptions.of(ResourceType.ASSIGNMENT);
        if (assignments == null) {
            return false;
        }
        assignments.changed(service);
        ackTimer.changed(at);
        return becomeDue();
    }

    private boolean becomeDue() {
        boolean newly = !due;
        due = true;
        return newly;
    }

    synchronized void push() {
        due = false;
        try {
            flush();
        } catch (RuntimeException e) {
            // Left open, it would miss this change for good, and so would the streams after it in its queue's task.
            LOG.error("Cannot push to the client at {}; ending its stream, so that it asks again", peer, e);
            end(Status.INTERNAL.withDescription("a push failed; this worker's log says why"));
        } catch (OutOfMemoryError e) {
            // Of direct memory, which does not end the process. gRPC has ended the call.
            LOG.error("No buffer for a push to the client at {}; raise -XX:MaxDirectMemorySize", peer, e);
            close();
        }
    }

    synchronized boolean isAheadOf(Catalog catalog) {
        return subscriptions.all().stream()
                .anyMatch(subscription -> subscription.acks().isAheadOf(catalog));
    }

    synchronized void rewind(long storeRevision) {
        subscriptions.all().forEach(subscription -> subscription.acks().rewind(storeRevision));
        flush();
    }

    /** Answers each subscription that has news, for as long as the transport takes more. */
    synchronized void flush() {
        Catalog catalog = context.catalog();
        if (closed || catalog == null) {
            return;
        }
        boolean ahead = false;
        for (Subscription subscription : subscriptions.all()) {
            if (subscription.mayAnswer(catalog) && call.isReady()) {
                respond(subscription, subscription.difference(catalog), catalog);
            }
            ahead |= subscription.acks().isAheadOf(catalog);
        }
        if (ahead != waiting) {
            waiting = ahead;
            context.setWaiting(this, ahead);
            // The catalog may have moved on before this stream was listed as waiting for it.
            flush();
        }
    }

    private void respond(Subscription subscription, Subscription.Difference difference, Catalog catalog) {
        Optional<EncodedResponse> response = protocol.write(subscription, difference, catalog, ++nonces);
        if (subscription.type() == ResourceType.ASSIGNMENT) {
            ackTimer.flushed(response.isPresent());
        }
        if (response.isEmpty()) {
            if (difference.partial()) {
                // No answer of the client's will bring this stream back to the rest.
                context.scheduler().after(Duration.ZERO, this::push);
            }
            return;
        }
        if (!headersSent) {
            headersSent = true;
            call.sendHeaders(new Metadata());
        }
        call.sendMessage(response.get());
        context.responded(subscription.type());
        if (subscription.type() == ResourceType.CLUSTER) {
            subscriptions.clustersSent(Lists.transform(difference.changed(), EncodedResource::name));
        } else if (subscription.type() == ResourceType.ASSIGNMENT
                && Objects.requireNonNull(client()).kind() == ClientNode.ClientKind.GRPC_NODE
                && !subscription.weightsPaused()) {
            subscription.pauseWeights(true);
            context.scheduler().after(NODE_WEIGHT_PERIOD, () -> resumeWeights(subscription));
        }
    }

    private synchronized void resumeWeights(Subscription assignments) {
        assignments.pauseWeights(false);
        flush();
    }

    synchronized void end(Status status) {
        if (closed) {
            return;
        }
        close();
        call.close(status, new Metadata());
    }

    private synchronized void close() {
        closed = true;
        subscriptions.clear();
        queue.streams().remove(this);
        context.setWaiting(this, false);
        context.refusers().remove(this);
    }

    /** Null until the client has said who it is. */
    synchronized @Nullable ClientNode client() {
        return subscriptions.client();
    }

    synchronized boolean hasAccepted(String service, long revision, Catalog catalog) {
        Subscription assignments = subscriptions.of(ResourceType.ASSIGNMENT);
        return assignments == null || assignments.hasAccepted(service, revision, catalog);
    }

    /** Whether it asks for assignments only because it was sent every service's cluster. */
    synchronized boolean takesAllServices() {
        Subscription clusters = subscriptions.of(ResourceType.CLUSTER);
        ClientNode client = client();
        return clusters != null && clusters.isWildcard() && client != null && client.wanted() == null;
    }

    synchronized boolean isRefusing() {
        return subscriptions.all().stream()
                .anyMatch(subscription -> subscription.acks().refusal() != null);
    }

    synchronized void refusals(BiConsumer<String, String> listener) {
        subscriptions.all().forEach(subscription -> subscription.refusals(listener));
        if (!isRefusing()) {
            context.refusers().remove(this);
        }
    }

    /** Call only once it has a {@link #client}. */
    synchronized ClientStatus status(int maxNames) {
        ClientNode client = Objects.requireNonNull(client());
        return ClientStatus.newBuilder()
                .setNode(InvalidValueException.printable(client.id()))
                .setZone(InvalidValueException.printable(client.zone()))
                .setAgent(client.agent())
                .setPeer(peer)
                .setDelta(protocol.isDelta())
                .addAllHoldings(subscriptions.all().stream()
                        .map(subscription -> subscription.status(maxNames))
                        .toList())
                .build();
    }
}
