package io.evenkeel.sources.lrs;

import static io.evenkeel.api.trouble.Trouble.count;

import com.google.common.collect.ImmutableSet;
import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.proto.v1.ServiceCalls;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sums one service's calls over a window of about a round, and of at least one report from each client. Its monitor guards the
 * window, and is not held while the listener runs.
 */
final class ClientCallSubscription implements LoadSubscription {
    private static final String ORIGIN = Measurement.CLIENTS_ORIGIN;

    /** A window ends with a batch, so it may end a little early, or it would always be one batch too long. */
    private static final double EARLY = 0.9;

    private static final Duration SILENCE = LoadStatsService.LONGEST_PERIOD.multipliedBy(3);

    private final ClientCallSource source;
    private final String service;
    private final Consumer<Measurement> listener;
    private Duration interval = ServiceConfig.DEFAULT_INTERVAL;
    private boolean closed;

    /** Null while no client reports. */
    private @Nullable CallSums window;

    private final Map<Long, Integer> followersBySender = new HashMap<>(2);
    private long openedAt;
    private long heardAt;
    private long reserved;

    // Of the last window.
    private Set<String> called = Set.of();
    private Optional<SourceStatus> status = Optional.empty();

    ClientCallSubscription(ClientCallSource source, String service, Consumer<Measurement> listener) {
        this.source = source;
        this.service = service;
        this.listener = listener;
    }

    @Override
    public synchronized void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        interval = config.interval();
    }

    @Override
    public synchronized Optional<SourceStatus> status() {
        forgetIfSilent(source.clock.getAsLong());
        return status;
    }

    @Override
    public synchronized void close() {
        closed = true;
        source.subscriptions.remove(service, this);
        forget();
    }

    void accept(long sender, ServiceCalls calls) {
        add(sender, calls).forEach(listener);
    }

    /** Returns the window's measurements, if this ends it. */
    private synchronized List<Measurement> add(long sender, ServiceCalls calls) {
        long now = source.clock.getAsLong();
        if (closed) {
            return List.of();
        }
        forgetIfSilent(now);
        if (window == null) {
            window = new CallSums();
            openedAt = now
                    - (long) (1e9 * Math.min(CallSums.count(calls.getLongestSeconds()), (double) SILENCE.toSeconds()));
        }
        CallSums sums = window;
        heardAt = now;
        // Most of these endpoints are counted already, so this errs towards leaving room.
        if (source.memory.hasRoomFor(
                MemoryCosts.CALLED_ENDPOINT * Math.max(0, calls.getEndpointsCount() - called.size()))) {
            sums.add(calls);
            followersBySender.put(sender, calls.getFollowers());
            reserve(Math.max(called.size(), sums.endpoints.size()));
        } else {
            source.noRoom.increment();
        }
        double seconds = (now - openedAt) / 1e9;
        if (seconds
                < EARLY
                        * Math.max(interval.toNanos() / 1e9, Math.min(sums.longestSeconds, (double)
                                SILENCE.toSeconds()))) {
            return List.of();
        }
        List<Measurement> measurements = measure(sums, seconds);
        status = Optional.of(describe(sums, seconds));
        window = new CallSums();
        followersBySender.clear();
        openedAt = now;
        return measurements;
    }

    private List<Measurement> measure(CallSums sums, double seconds) {
        Set<String> before = called;
        // Mostly they are the same, and a copy would outlive a young collection.
        called = before.equals(sums.endpoints.keySet()) ? before : ImmutableSet.copyOf(sums.endpoints.keySet());
        before.forEach(idle -> sums.endpoints.putIfAbsent(idle, new CallSums.EndpointSums()));
        List<Measurement> measurements = new ArrayList<>(sums.endpoints.size());
        sums.endpoints.forEach((address, endpoint) -> {
            try {
                measurements.add(measure(Address.parse(address), endpoint, seconds));
            } catch (InvalidValueException e) {
                // An Envoy may have a cluster of its own by this name, with endpoints of any kind.
            }
        });
        return measurements;
    }

    private static Measurement measure(Address address, CallSums.EndpointSums endpoint, double seconds) {
        Load load = Load.of(figure -> switch (figure) {
            case INFLIGHT -> endpoint.openSeconds / seconds;
            case RPS -> endpoint.clients.stream().mapToDouble(Calls::ended).sum() / seconds;
            case EPS -> endpoint.clients.stream().mapToDouble(Calls::failed).sum() / seconds;
            default -> Double.NaN;
        });
        List<Calls> calls = endpoint.clients.stream()
                .map(sum -> new Calls(
                        sum.client(),
                        sum.answered(),
                        sum.failed(),
                        sum.excused(),
                        sum.waiting() / seconds,
                        sum.growth(),
                        sum.lasting() / seconds))
                .toList();
        return new Measurement(address, ORIGIN, Measurement.Observer.CLIENTS, load, calls);
    }

    private SourceStatus describe(CallSums sums, double seconds) {
        int followers =
                followersBySender.values().stream().mapToInt(Integer::intValue).sum();
        int reporting = (int) Math.ceil(sums.clientSeconds / seconds - 0.5 * Math.min(1, sums.clientSeconds));
        String detail = reporting < EARLY * followers
                ? reporting + " of " + followers + " clients report their calls, so the sums are only a part"
                : count(reporting, "client reports its calls", "clients report their calls");
        if (sums.banded) {
            detail +=
                    "; gRPC clients' figures for each endpoint are missing, since in so large a service they count endpoints of like weight together (with `subset` they count each)";
        }
        return sums.ignored.isEmpty()
                ? new SourceStatus(ORIGIN, detail, "")
                : new SourceStatus(
                        ORIGIN,
                        detail + "; reports from " + InvalidValueException.printable(String.join(", ", sums.ignored))
                                + " are ignored",
                        "in the --access file, grant the right `report_calls` for this service");
    }

    private void forgetIfSilent(long now) {
        if (window != null && now - heardAt > SILENCE.toNanos()) {
            forget();
        }
    }

    private void forget() {
        window = null;
        called = Set.of();
        status = Optional.empty();
        followersBySender.clear();
        reserve(0);
    }

    /** This also covers what the law keeps of their calls. */
    private void reserve(int endpoints) {
        long wanted = MemoryCosts.CALLED_ENDPOINT * endpoints;
        if (wanted != reserved) {
            source.memory.take(wanted - reserved);
            reserved = wanted;
        }
    }
}
