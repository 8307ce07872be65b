package io.evenkeel.core.shards;

import com.google.common.collect.ImmutableSet;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.db.Changes;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Joins every worker's {@link RequestedShards}, by service. The monitor guards all state, and is held while the listener runs. */
public final class ShardIndex {
    private final Consumer<Map<String, Set<Map<String, String>>>> listener;
    private final LongSupplier clock;
    private final ShardLimitGauge overLimit;

    /** For a value that cannot be read, the last one stands. */
    private final Map<String, Set<Selector>> byWorker = new HashMap<>();

    private String identity = "";

    /** What an earlier store held. It stands in while the workers fill the new one. */
    private Set<Selector> carriedOver = Set.of();

    private long carriedAt;

    /**
     * Call {@link #expire} now and then.
     *
     * @param listener is given the labels that select each shard, for every service that has any
     * @param clock monotonic nanoseconds
     */
    public ShardIndex(
            Consumer<Map<String, Set<Map<String, String>>>> listener, LongSupplier clock, MeterRegistry meters) {
        this.listener = listener;
        this.clock = clock;
        this.overLimit = new ShardLimitGauge("datacenter", meters);
    }

    public synchronized void onChanges(Changes<Set<Selector>> changes) {
        if (!changes.identity().equals(identity)) {
            identity = changes.identity();
            carriedOver = all();
            carriedAt = clock.getAsLong();
        }
        byWorker.keySet().removeAll(changes.removed());
        changes.put().forEach((worker, stored) -> byWorker.put(worker, stored.value()));
        publish();
    }

    public synchronized void expire() {
        if (!carriedOver.isEmpty() && clock.getAsLong() - carriedAt >= RequestedShards.RETENTION.toNanos()) {
            carriedOver = Set.of();
            publish();
        }
    }

    private Set<Selector> all() {
        Set<Selector> all = new HashSet<>(carriedOver);
        byWorker.values().forEach(all::addAll);
        return all;
    }

    private void publish() {
        Set<Selector> all = all();
        Map<String, Set<Map<String, String>>> byService = all.stream()
                .collect(Collectors.groupingBy(
                        Selector::service, Collectors.collectingAndThen(Collectors.toList(), ShardIndex::labels)));
        overLimit.set(
                all.size() - byService.values().stream().mapToInt(Set::size).sum());
        listener.accept(byService);
    }

    /** Past the limit they are chosen by name, so that a change of owner changes no pool. */
    private static Set<Map<String, String>> labels(List<Selector> shards) {
        Stream<Selector> chosen = shards.size() <= RequestedShards.MAX_PER_SERVICE
                ? shards.stream()
                : shards.stream()
                        .sorted(Comparator.comparing(RequestedShards::name))
                        .limit(RequestedShards.MAX_PER_SERVICE);
        // Maps of like labels have adjacent hashes, on which the JDK's immutable sets take quadratic time.
        return chosen.map(Selector::labels).collect(ImmutableSet.toImmutableSet());
    }
}
