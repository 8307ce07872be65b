package io.evenkeel.db;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names the store in its failures, counts them, and logs one line when an outage begins and one when it ends. */
final class MonitoredStore implements Store {
    private static final Logger log = LoggerFactory.getLogger(MonitoredStore.class);
    private static final Duration QUIET = Duration.ofSeconds(30);

    private final Store store;
    private final String name;
    private final Counter failures;
    private final Timer commits;

    // Apart, because a store that is full still answers reads.
    private final Health reads = new Health("read");
    private final Health writes = new Health("write");

    MonitoredStore(Store store, String name, MeterRegistry metrics) {
        this.store = store;
        this.name = name;
        this.failures = metrics.counter("evenkeel.store.failures");
        this.commits = metrics.timer("evenkeel.store.commits");
        Gauge.builder("evenkeel.store.up", reads, health -> health.problem == null ? 1 : 0)
                .register(metrics);
        for (StoreWarnings.Kind kind : StoreWarnings.Kind.values()) {
            Gauge.builder("evenkeel.store.warning", store.warnings(), warnings -> warnings.has(kind) ? 1 : 0)
                    .tag("kind", Ascii.toLowerCase(kind.name()))
                    .register(metrics);
        }
    }

    Optional<String> problem() {
        return Optional.ofNullable(reads.problem);
    }

    @Override
    public Map<StoreKey, Entry> get(Collection<StoreKey> keys) {
        return read(() -> store.get(keys));
    }

    @Override
    public List<String> names(String directory) {
        return read(() -> store.names(directory));
    }

    @Override
    public Delta list(String directory) {
        return read(() -> store.list(directory));
    }

    @Override
    public OptionalLong commit(Transaction transaction) {
        Timer.Sample start = Timer.start();
        OptionalLong revision = write(() -> store.commit(transaction));
        start.stop(commits);
        return revision;
    }

    @Override
    public Feed watch(String directory) {
        return read(() -> store.watch(directory));
    }

    @Override
    public Lease register(StoreKey key, ByteString value) {
        return write(() -> store.register(key, value));
    }

    @Override
    public long revision() {
        return read(store::revision);
    }

    @Override
    public StoreWarnings warnings() {
        return store.warnings();
    }

    @Override
    public void close() {
        store.close();
    }

    private <T> T read(Supplier<T> call) {
        return reads.observe(call);
    }

    private <T> T write(Supplier<T> call) {
        return writes.observe(call);
    }

    /** How one kind of call is faring. Where calls fail and succeed by turns, it logs only now and then. */
    private final class Health {
        private final String verb;
        private volatile @Nullable String problem;

        // Guarded by this.
        private boolean warned;
        private long quietUntilNanos = System.nanoTime();

        Health(String verb) {
            this.verb = verb;
        }

        <T> T observe(Supplier<T> call) {
            try {
                T result = call.get();
                if (problem != null) {
                    recovered();
                }
                return result;
            } catch (StoreUnavailableException e) {
                // An interrupted call says nothing about the store.
                throw Thread.currentThread().isInterrupted() ? e : failed(e);
            }
        }

        private synchronized void recovered() {
            problem = null;
            if (warned) {
                warned = false;
                log.info("Can {} the routing DB at {} again", verb, name);
            }
        }

        private synchronized StoreUnavailableException failed(StoreUnavailableException cause) {
            failures.increment();
            String reason = store.diagnosis().orElse(String.valueOf(cause.getMessage()));
            if (!warned && System.nanoTime() - quietUntilNanos >= 0) {
                warned = true;
                quietUntilNanos = System.nanoTime() + QUIET.toNanos();
                log.warn("Cannot {} the routing DB at {}: {}", verb, name, reason);
            }
            String message = "cannot " + verb + " the routing DB at " + name + ": " + reason;
            problem = message;
            return new StoreUnavailableException(message, cause);
        }
    }
}
