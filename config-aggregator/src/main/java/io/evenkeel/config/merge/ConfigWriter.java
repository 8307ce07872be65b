package io.evenkeel.config.merge;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Fence;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.db.store.StoreUnavailableException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The one way in which the stored configuration changes: read a service, decide, and write on condition that it is still what was
 * read. So aggregators, pushes and operators may all be at work at once.
 */
public final class ConfigWriter {
    /** Enough writes in flight for the store to share one disk sync among them. */
    private static final int PARALLEL_WRITES = 16;

    /** As many new services as one transaction holds. */
    private static final int BATCH = 100;

    private static final int ATTEMPTS = 20;

    /** One service's change. {@code revision} is the store's, or 0 if there was nothing to write. */
    public record Update(StoredService before, StoredService after, long revision) {}

    private final StoredSettings config;
    private final Histories histories;
    private final Optional<Fence> fence;

    /** With a fence, a write throws {@link ConditionFailedException} once another aggregator is the writer. */
    public ConfigWriter(StoredSettings config, Optional<Fence> fence) {
        this.config = config;
        this.histories = new Histories(config);
        this.fence = fence;
    }

    /**
     * {@code change} may be called more than once. It sees a damaged value as none, and so may replace it.
     *
     * @throws UnreadableValueException if a later release wrote the value
     */
    public Update update(String service, UnaryOperator<StoredService> change) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Stored<StoredService> stored = read(service);
            StoredService after = change.apply(stored.value());
            try {
                return new Update(stored.value(), after, after.equals(stored.value()) ? 0 : write(stored, after));
            } catch (ConditionFailedException e) {
                rethrowIfFenced(e);
            }
        }
        throw new StoreUnavailableException("too many writers contend for the settings of " + service);
    }

    /**
     * Updates many services. {@code known} is what the caller last saw of the store: services that it expects to stay as
     * they are cost no request, and new ones are written in batches. If this throws, some may have been written.
     */
    public List<Update> updateAll(
            Collection<String> services, Map<String, StoredService> known, UnaryOperator<StoredService> change) {
        Map<String, StoredService> created = new HashMap<>();
        List<String> changed = new ArrayList<>();
        for (String service : services) {
            StoredService before = known.getOrDefault(service, StoredService.none(service));
            StoredService after = change.apply(before);
            if (after.equals(before)) {
                continue;
            }
            if (known.containsKey(service)) {
                changed.add(service);
            } else {
                created.put(service, after);
            }
        }
        List<Update> updates = new ArrayList<>();
        inParallel(Lists.partition(List.copyOf(created.keySet()), BATCH), batch -> create(batch, created, change))
                .forEach(updates::addAll);
        updates.addAll(inParallel(changed, service -> update(service, change)));
        return updates;
    }

    /** If another writer has made one of the batch meanwhile, each is decided again. */
    private List<Update> create(
            List<String> batch, Map<String, StoredService> created, UnaryOperator<StoredService> change) {
        Map<String, StoredService> values = Maps.toMap(batch, service -> Objects.requireNonNull(created.get(service)));
        try {
            return config.services().putAll(values, fenced(Condition.ABSENT)).revisions().entrySet().stream()
                    .map(written -> new Update(
                            StoredService.none(written.getKey()),
                            Objects.requireNonNull(values.get(written.getKey())),
                            written.getValue()))
                    .toList();
        } catch (ConditionFailedException e) {
            rethrowIfFenced(e);
            return batch.stream().map(service -> update(service, change)).toList();
        }
    }

    /** For work that waits on the store, service by service. The first failure ends it. */
    public static <S, T> List<T> inParallel(Collection<S> services, Function<S, T> work) {
        ExecutorService threads = Executors.newFixedThreadPool(
                PARALLEL_WRITES,
                new ThreadFactoryBuilder()
                        .setNameFormat("config-write-%d")
                        .setDaemon(true)
                        .build());
        try {
            List<Future<T>> futures = services.stream()
                    .map(service -> threads.submit(() -> work.apply(service)))
                    .toList();
            List<T> results = new ArrayList<>();
            for (Future<T> future : futures) {
                results.add(future.get());
            }
            return results;
        } catch (ExecutionException e) {
            Throwables.throwIfUnchecked(Optional.ofNullable(e.getCause()).orElse(e));
            throw new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreUnavailableException("interrupted while writing the configuration", e);
        } finally {
            threads.shutdownNow();
        }
    }

    private Stored<StoredService> read(String service) {
        try {
            return config.services().get(service).orElse(new Stored<>(StoredService.none(service), 0));
        } catch (UnreadableValueException e) {
            if (e.newer()) {
                throw e;
            }
            return new Stored<>(StoredService.none(service), e.revision());
        }
    }

    /** A revision goes into the history before it is replaced, so a crash in between loses none. */
    private long write(Stored<StoredService> stored, StoredService after) {
        Accepted old = stored.value().accepted();
        Accepted next = after.accepted();
        if (old != null && next != null && !old.revision().equals(next.revision())) {
            histories.archive(old.revision());
        }
        Condition unchanged = fenced(Condition.atRevision(stored.revision()));
        long revision = after.isNone()
                ? config.services().delete(after.service(), unchanged)
                : config.services().put(after.service(), after, unchanged);
        if (old != null && next == null) {
            histories.replace(after.service(), List.of());
        }
        return revision;
    }

    private Condition fenced(Condition condition) {
        return fence.map(condition::and).orElse(condition);
    }

    private static void rethrowIfFenced(ConditionFailedException e) {
        if (e.fenced()) {
            throw e;
        }
    }
}
