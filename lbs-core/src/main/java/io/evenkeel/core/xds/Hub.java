package io.evenkeel.core.xds;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.core.routing.Selector;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What streams share: the current catalog, and the index that tells which of them a change concerns. */
final class Hub {
    private static final Logger LOG = LoggerFactory.getLogger(Hub.class);
    /** Small enough to spread one large service over the threads, and large enough that tasks cost nothing. */
    private static final int STREAMS_PER_TASK = 256;

    private final String datacenter;
    private final Executor pushes;
    private final Timer timer;
    private final MeterRegistry meters;
    private final io.micrometer.core.instrument.Timer ackTimes;
    private final Map<ResourceType, Counter> responses = new EnumMap<>(ResourceType.class);
    /** One bad resource is refused by every client at once. */
    private final RateLimiter refusalLog = RateLimiter.create(1);

    private final Set<XdsStream<?, ?>> streams = ConcurrentHashMap.newKeySet();
    private final Map<String, Set<XdsStream<?, ?>>> followers = new ConcurrentHashMap<>();
    /** Streams whose client is ahead of the catalog. */
    private final Set<XdsStream<?, ?>> waiting = ConcurrentHashMap.newKeySet();

    private volatile @Nullable Catalog catalog;

    Hub(String datacenter, Executor pushes, Timer timer, MeterRegistry meters) {
        this.datacenter = datacenter;
        this.pushes = pushes;
        this.timer = timer;
        this.meters = meters;
        for (ResourceType type : ResourceType.values()) {
            responses.put(type, meters.counter("evenkeel.xds.responses", "type", tag(type)));
            nacks(type);
        }
        meters.gauge("evenkeel.xds.streams", streams, Set::size);
        meters.gauge("evenkeel.xds.streams.waiting", waiting, Set::size);
        meters.gauge("evenkeel.xds.streams.refusing", this, Hub::refusing);
        ackTimes = AckClock.register(meters);
    }

    /** Null until the routing DB has been read. Streams stay silent until then. */
    @Nullable
    Catalog catalog() {
        return catalog;
    }

    String datacenter() {
        return datacenter;
    }

    Timer timer() {
        return timer;
    }

    Collection<XdsStream<?, ?>> streams() {
        return streams;
    }

    Collection<XdsStream<?, ?>> followers(String service) {
        return followers.getOrDefault(service, Set.of());
    }

    int refusing() {
        return (int) streams.stream().filter(XdsStream::isRefusing).count();
    }

    AckClock newAckClock() {
        return new AckClock(ackTimes);
    }

    List<XdsStream<?, ?>> waiting() {
        return List.copyOf(waiting);
    }

    /**
     * Swaps the catalog, and then tells the streams.
     *
     * @param reweighted services of which only the assignment can have changed
     * @param reshaped services that came, went or changed their settings
     */
    void publish(Catalog next, Set<String> reweighted, Set<String> reshaped) {
        Catalog previous = catalog;
        catalog = next;
        if (previous == null || previous.young() != next.young() || !reshaped.isEmpty()) {
            fanOut(streams, stream -> stream.changed(reshaped));
        } else {
            fanOut(waiting, XdsStream::flush);
        }
        long now = System.nanoTime();
        for (String service : reweighted) {
            fanOut(followers(service), stream -> stream.assignmentChanged(service, now));
        }
    }

    void add(XdsStream<?, ?> stream) {
        streams.add(stream);
    }

    void remove(XdsStream<?, ?> stream, Collection<String> followed) {
        streams.remove(stream);
        waiting.remove(stream);
        followed.forEach(name -> unfollow(Selector.serviceOf(name), stream));
    }

    void follow(String service, XdsStream<?, ?> stream) {
        followers.compute(service, (name, present) -> {
            Set<XdsStream<?, ?>> all = present == null ? ConcurrentHashMap.newKeySet() : present;
            all.add(stream);
            return all;
        });
    }

    void unfollow(String service, XdsStream<?, ?> stream) {
        followers.computeIfPresent(service, (name, all) -> all.remove(stream) && all.isEmpty() ? null : all);
    }

    /** Returns whether the stream has just begun to wait. */
    boolean setWaiting(XdsStream<?, ?> stream, boolean ahead) {
        if (ahead) {
            return waiting.add(stream);
        }
        waiting.remove(stream);
        return false;
    }

    void responded(ResourceType type) {
        Objects.requireNonNull(responses.get(type)).increment();
    }

    void refused(Client client, ResourceType type, String reason) {
        nacks(type).increment();
        if (refusalLog.tryAcquire()) {
            LOG.warn(
                    "Client {} ({}) refused a {}, and keeps what it had: {}. /v1/clients lists every refusal",
                    InvalidValueException.printable(client.id()),
                    client.agent(),
                    tag(type),
                    reason);
        }
    }

    private void fanOut(Collection<XdsStream<?, ?>> targets, Consumer<XdsStream<?, ?>> action) {
        for (List<XdsStream<?, ?>> batch : Iterables.partition(targets, STREAMS_PER_TASK)) {
            pushes.execute(() -> batch.forEach(action));
        }
    }

    private Counter nacks(ResourceType type) {
        return meters.counter("evenkeel.xds.nacks", "type", tag(type));
    }

    private static String tag(ResourceType type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
