package io.evenkeel.lab.takeover;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Sends reports over one transport, and finds out which never reached their owner. Every endpoint of a pool first gets
 * one figure; each report then gives the next endpoint another, so no report hides the loss of an earlier one.
 */
final class ReportLoad implements Closeable {
    private static final double BEFORE = 0.25;
    private static final double AFTER = 0.75;

    /** How a report gets to a server. */
    interface Way {
        void send(Transport transport, Address endpoint, double cpu) throws IOException;
    }

    /** How the pool is set up and read back. */
    record Observer(Consumer<String> report, Function<String, Optional<JsonNode>> table) {}

    private final Observer observer;
    private final Transport transport;
    private final List<Address> pool;
    private final Set<String> accepted = ConcurrentHashMap.newKeySet();
    private final Multiset<String> failures = ConcurrentHashMultiset.create();
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicLong longestNanos = new AtomicLong();
    private final List<Repeater> senders = new ArrayList<>();

    ReportLoad(Server observer, Transport transport, int endpoints) {
        this(
                new Observer(
                        batch -> Http.body(Http.post(observer.http(), "/v1/reports", batch), 202), observer::table),
                transport,
                endpoints);
    }

    /** Returns once the pool has its first figure. */
    ReportLoad(Observer observer, Transport transport, int endpoints) {
        this.observer = observer;
        this.transport = transport;
        pool = IntStream.rangeClosed(1, endpoints)
                .mapToObj(port -> Address.parse("127.0.0.2:" + port))
                .toList();
        String batch =
                pool.stream().map(endpoint -> transport.json(endpoint, BEFORE)).collect(Collectors.joining("\n"));
        observer.report().accept(batch);
        Lab.await("the pool of " + transport.service())
                .until(() -> endpointsAt(BEFORE).size() == endpoints);
    }

    /** The reports stop when the pool is used up. */
    void start(Way way, int threads, Duration pause) {
        for (int i = 0; i < threads; i++) {
            senders.add(new Repeater(transport.service(), pause, () -> sendNext(way)));
        }
    }

    Duration longestWait() {
        return Duration.ofNanos(longestNanos.get());
    }

    int sent() {
        return sent.get();
    }

    boolean isUsedUp() {
        return sent() == pool.size();
    }

    /** The reason for each report that was not accepted. */
    Multiset<String> failures() {
        return ImmutableMultiset.copyOf(failures);
    }

    /** The endpoints whose report was accepted, and which the owner does not show. Call after {@link #close}. */
    Set<String> missing() {
        return Sets.difference(accepted, endpointsAt(AFTER)).immutableCopy();
    }

    @Override
    public void close() {
        senders.forEach(Repeater::close);
    }

    private void sendNext(Way way) {
        int index = sent.getAndUpdate(count -> Math.min(count + 1, pool.size()));
        if (index == pool.size()) {
            return;
        }
        Address endpoint = pool.get(index);
        long start = System.nanoTime();
        try {
            way.send(transport, endpoint, AFTER);
            accepted.add(endpoint.toString());
        } catch (IOException e) {
            failures.add(transport + ": " + e.getMessage());
        }
        longestNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
    }

    private Set<String> endpointsAt(double cpu) {
        Set<String> found = new HashSet<>();
        observer.table()
                .apply(transport.service())
                .ifPresent(table -> table.path("endpoints").forEach(endpoint -> {
                    if (endpoint.path("cpu").asDouble() == cpu) {
                        found.add(endpoint.path("address").asText());
                    }
                }));
        return found;
    }
}
