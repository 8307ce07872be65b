package io.evenkeel.core.xds;

import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.InvalidValueException;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What streams share: the current catalog, the lanes that bring them its changes, and the meters. */
final class Hub {
    private static final Logger LOG = LoggerFactory.getLogger(Hub.class);

    private final String datacenter;
    private final Supplier<Executor> home;
    private final Timer timer;
    private final MeterRegistry meters;
    private final io.micrometer.core.instrument.Timer ackTimes;
    private final Map<ResourceType, Counter> responses = new EnumMap<>(ResourceType.class);
    /** One bad resource is refused by every client at once. */
    private final RateLimiter refusalLog = RateLimiter.create(1);

    private final Map<Executor, Lane> lanes = new ConcurrentHashMap<>();
    /** Streams whose client is ahead of the catalog. */
    private final Set<XdsStream> waiting = ConcurrentHashMap.newKeySet();

    private final ShardRequests shards = new ShardRequests();

    private volatile @Nullable Catalog catalog;

    Hub(String datacenter, Supplier<Executor> home, Timer timer, MeterRegistry meters) {
        this.datacenter = datacenter;
        this.home = home;
        this.timer = timer;
        this.meters = meters;
        for (ResourceType type : ResourceType.values()) {
            responses.put(type, meters.counter("evenkeel.xds.responses", "type", tag(type)));
            nacks(type);
        }
        meters.gauge("evenkeel.xds.streams", this, Hub::count);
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

    ShardRequests shards() {
        return shards;
    }

    /** The lane of a stream that the calling thread is opening. */
    Lane lane() {
        return lanes.computeIfAbsent(home.get(), Lane::new);
    }

    int count() {
        return lanes.values().stream().mapToInt(lane -> lane.streams().size()).sum();
    }

    Collection<XdsStream> streams() {
        return lanes.values().stream().flatMap(lane -> lane.streams().stream()).toList();
    }

    Collection<XdsStream> followers(String service) {
        return lanes.values().stream().flatMap(lane -> lane.followers(service)).toList();
    }

    int refusing() {
        return (int) streams().stream().filter(XdsStream::isRefusing).count();
    }

    AckClock newAckClock() {
        return new AckClock(ackTimes);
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
                || previous.young() != next.young()
                || waiting.stream().anyMatch(stream -> !stream.isAheadOf(next));
        long now = System.nanoTime();
        lanes.values().forEach(lane -> lane.announce(reweighted, reshaped, all, now));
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

    private Counter nacks(ResourceType type) {
        return meters.counter("evenkeel.xds.nacks", "type", tag(type));
    }

    private static String tag(ResourceType type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
