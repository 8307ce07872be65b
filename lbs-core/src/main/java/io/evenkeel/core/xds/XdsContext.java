package io.evenkeel.core.xds;

import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.InvalidValueException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What streams share: the current catalog, the queues that bring them its changes, and the meters. */
final class XdsContext {
    private static final Logger LOG = LoggerFactory.getLogger(XdsContext.class);

    private final String datacenter;
    private final Supplier<Executor> pushThread;
    private final Scheduler scheduler;
    private final MeterRegistry meters;
    private final Timer ackTimes;
    private final Map<ResourceType, Counter> responses = new EnumMap<>(ResourceType.class);
    /** One bad resource is refused by every client at once. */
    private final RateLimiter refusalLog = RateLimiter.create(1);

    private final Map<Executor, PushQueue> queues = new ConcurrentHashMap<>();
    /** Streams whose client is ahead of the catalog. */
    private final Set<XdsStream> waiting = ConcurrentHashMap.newKeySet();

    /** Streams that refuse something, and some that did until lately. */
    private final Set<XdsStream> refusers = ConcurrentHashMap.newKeySet();

    private final ShardRequests shards = new ShardRequests();

    private volatile @Nullable Catalog catalog;

    XdsContext(String datacenter, Supplier<Executor> pushThread, Scheduler scheduler, MeterRegistry meters) {
        this.datacenter = datacenter;
        this.pushThread = pushThread;
        this.scheduler = scheduler;
        this.meters = meters;
        for (ResourceType type : ResourceType.values()) {
            responses.put(type, meters.counter("evenkeel.xds.responses", "type", tag(type)));
            nacks(type);
        }
        meters.gauge("evenkeel.xds.streams", this, XdsContext::count);
        meters.gauge("evenkeel.xds.streams.waiting", waiting, Set::size);
        meters.gauge("evenkeel.xds.streams.refusing", this, XdsContext::refusing);
        ackTimes = AckTimer.register(meters);
    }

    /** Null until the routing DB has been read. Streams stay silent until then. */
    @Nullable
    Catalog catalog() {
        return catalog;
    }

    String datacenter() {
        return datacenter;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    ShardRequests shards() {
        return shards;
    }

    /** The queue of a stream that the calling thread is opening. */
    PushQueue queue() {
        return queues.computeIfAbsent(pushThread.get(), PushQueue::new);
    }

    int count() {
        return queues.values().stream()
                .mapToInt(queue -> queue.streams().size())
                .sum();
    }

    Collection<XdsStream> streams() {
        return queues.values().stream()
                .flatMap(queue -> queue.streams().stream())
                .toList();
    }

    Collection<XdsStream> subscribers(String service) {
        return queues.values().stream()
                .flatMap(queue -> queue.subscribers(service))
                .toList();
    }

    Set<XdsStream> refusers() {
        return refusers;
    }

    int connections(String service) {
        return queues.values().stream()
                .mapToInt(queue -> queue.connections(service))
                .sum();
    }

    int refusing() {
        return (int) refusers.stream().filter(XdsStream::isRefusing).count();
    }

    AckTimer newAckTimer() {
        return new AckTimer(ackTimes);
    }

    List<XdsStream> waiting() {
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
        boolean all = previous == null
                || previous.inGracePeriod() != next.inGracePeriod()
                || waiting.stream().anyMatch(stream -> !stream.isAheadOf(next));
        long now = System.nanoTime();
        queues.values().forEach(queue -> queue.announce(reweighted, reshaped, all, now));
    }

    void setWaiting(XdsStream stream, boolean ahead) {
        if (ahead) {
            waiting.add(stream);
        } else {
            waiting.remove(stream);
        }
    }

    void responded(ResourceType type) {
        Objects.requireNonNull(responses.get(type)).increment();
    }

    void refused(ClientNode client, ResourceType type, String reason) {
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

    private Counter nacks(ResourceType type) {
        return meters.counter("evenkeel.xds.nacks", "type", tag(type));
    }

    private static String tag(ResourceType type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
