package io.evenkeel.core.shards;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Folder;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValues;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this worker's value in the folder of {@link RequestedShards} equal to what its clients have asked for lately, and deletes
 * those of workers that are long gone. It writes only what differs from the folder as the watch shows it, which also
 * refills a wiped store and repeats a write that failed.
 *
 * <p>The monitor guards all state. It is never held during a write.
 */
public final class ShardRecorder implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ShardRecorder.class);

    /** Between runs, and so between writes. */
    public static final Duration PERIOD = Duration.ofSeconds(1);

    private final Folder<Set<Selector>> folder;
    private final Supplier<Set<Selector>> requested;
    private final LongSupplier clock;
    private final ShardLimitGauge overLimit;

    private final Map<Selector, Long> lastAsked = new HashMap<>();
    private final Multiset<String> perService = HashMultiset.create();

    /** By worker. A value that is damaged counts as empty, so that it is replaced. */
    private final Map<String, Stored<Set<Selector>>> stored = new HashMap<>();

    private final UnreadableValues unreadable = new UnreadableValues();
    private final Map<String, Long> absentSince = new HashMap<>();
    private boolean read;
    private @Nullable Ownership ownership;
    private long adoptedRevision;

    /** A write of no shards is a deletion. */
    private record ShardsWrite(String worker, Set<Selector> shards, long replaces) {}

    /**
     * Run it every {@link #PERIOD}, on a thread that may block.
     *
     * @param requested the shards that clients have asked for since its last call, and that have an endpoint
     * @param clock monotonic nanoseconds
     */
    public ShardRecorder(
            Folder<Set<Selector>> folder, Supplier<Set<Selector>> requested, LongSupplier clock, MeterRegistry meters) {
        this.folder = folder;
        this.requested = requested;
        this.clock = clock;
        this.overLimit = new ShardLimitGauge("worker", meters);
    }

    /** Of two processes with one name, as in a takeover, only the one with the ownership writes. */
    public synchronized void onOwnership(Optional<Ownership> next) {
        ownership = next.orElse(null);
        if (next.isEmpty()) {
            absentSince.clear();
        }
    }

    public synchronized void onChanges(Changes<Set<Selector>> changes) {
        read = true;
        stored.keySet().removeAll(changes.removed());
        stored.putAll(changes.put());
        changes.unreadable()
                .forEach((worker, problem) -> stored.put(worker, new Stored<>(Set.of(), problem.revision())));
        unreadable.apply(changes);
    }

    @Override
    public void run() {
        try {
            plan(requested.get(), clock.getAsLong()).forEach(this::write);
        } catch (StoreUnavailableException e) {
            LOG.debug("The shards that clients ask for are recorded once the routing DB is back", e);
        } catch (RuntimeException e) {
            // Whatever escaped would end the schedule.
            LOG.error("Cannot record the shards that clients ask for", e);
        }
    }

    private synchronized List<ShardsWrite> plan(Set<Selector> asked, long now) {
        Ownership held = read ? ownership : null;
        if (held == null) {
            remember(asked, now);
            return List.of();
        }
        String self = held.self().name();
        Stored<Set<Selector>> own = stored.getOrDefault(self, new Stored<>(Set.of(), 0));
        if (own.revision() != adoptedRevision) {
            // It may be from a predecessor, whose clients have yet to come back.
            own.value().stream().filter(shard -> !lastAsked.containsKey(shard)).forEach(shard -> admit(shard, now));
            adoptedRevision = own.revision();
        }
        remember(asked, now);

        List<ShardsWrite> writes = new ArrayList<>();
        if (!lastAsked.keySet().equals(own.value()) || (own.value().isEmpty() && own.revision() != 0)) {
            writes.add(new ShardsWrite(self, ImmutableSet.copyOf(lastAsked.keySet()), own.revision()));
        }
        writes.addAll(deletions(held, now));
        writes.removeIf(write -> unreadable.isNewer(write.worker()));
        return writes;
    }

    private void remember(Set<Selector> asked, long now) {
        asked.forEach(shard -> lastAsked.replace(shard, now));
        for (Selector shard :
                List.copyOf(Maps.filterValues(lastAsked, at -> isPast(at, now)).keySet())) {
            lastAsked.remove(shard);
            perService.remove(shard.service());
        }
        asked.stream().filter(shard -> !lastAsked.containsKey(shard)).forEach(shard -> admit(shard, now));
        overLimit.set(Sets.difference(asked, lastAsked.keySet()).size());
    }

    /** Past a limit the new shard is the one left out, so that no pool changes. */
    private void admit(Selector shard, long now) {
        if (lastAsked.size() < RequestedShards.MAX_PER_WORKER
                && perService.count(shard.service()) < RequestedShards.MAX_PER_SERVICE) {
            lastAsked.put(shard, now);
            perService.add(shard.service());
        }
    }

    /** Every worker tries these, and all but the first fail on the revision. */
    private List<ShardsWrite> deletions(Ownership held, long now) {
        Set<String> absent = new HashSet<>(stored.keySet());
        held.groupView().members().stream().map(GroupMember::name).forEach(absent::remove);
        absentSince.keySet().retainAll(absent);
        absent.forEach(worker -> absentSince.putIfAbsent(worker, now));
        return stored.entrySet().stream()
                .filter(value -> isPast(absentSince.getOrDefault(value.getKey(), now), now))
                .map(value -> new ShardsWrite(
                        value.getKey(), Set.of(), value.getValue().revision()))
                .toList();
    }

    private static boolean isPast(long since, long now) {
        return now - since >= RequestedShards.RETENTION.toNanos();
    }

    private void write(ShardsWrite write) {
        Condition unchanged = Condition.atRevision(write.replaces());
        try {
            if (write.shards().isEmpty()) {
                folder.delete(write.worker(), unchanged);
            } else {
                folder.put(write.worker(), write.shards(), unchanged);
            }
        } catch (ConditionFailedException e) {
            LOG.debug("The watch has yet to show the shards of {}", write.worker(), e);
        }
    }
}
