package io.evenkeel.db;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Key;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names the store in its failures, counts them, and logs one line when an outage begins and one when it ends. */
final class MonitoredStore implements Store {
    private static final Logger log = LoggerFactory.getLogger(MonitoredStore.class);

    private final Store store;
    private final String name;
    private final Counter failures;
    private final Timer commits;

    // Apart, because a store that is full still answers reads.
    private final AtomicReference<String> readProblem = new AtomicReference<>();
    private final AtomicReference<String> writeProblem = new AtomicReference<>();

    MonitoredStore(Store store, String name, MeterRegistry metrics) {
        this.store = store;
        this.name = name;
        this.failures = metrics.counter("evenkeel.store.failures");
        this.commits = metrics.timer("evenkeel.store.commits");
        Gauge.builder("evenkeel.store.up", readProblem, problem -> problem.get() == null ? 1 : 0)
                .register(metrics);
    }

    Optional<String> problem() {
        return Optional.ofNullable(readProblem.get());
    }

    @Override
    public Map<Key, Entry> get(Collection<Key> keys) {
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
    public Lease register(Key key, ByteString value) {
        return write(() -> store.register(key, value));
    }

    @Override
    public long revision() {
        return read(store::revision);
    }

    @Override
    public void close() {
        store.close();
    }

    private <T> T read(Supplier<T> call) {
        return observe("read", readProblem, call);
    }

    private <T> T write(Supplier<T> call) {
        return observe("write", writeProblem, call);
    }

    private <T> T observe(String verb, AtomicReference<String> problem, Supplier<T> call) {
        try {
            T result = call.get();
            if (problem.getAndSet(null) != null) {
                log.info("Can {} the routing DB at {} again", verb, name);
            }
            return result;
        } catch (StoreUnavailableException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            failures.increment();
            String message = "cannot " + verb + " the routing DB at " + name + ": " + e.getMessage();
            if (problem.getAndSet(message) == null) {
                log.warn("Cannot {} the routing DB at {}: {}", verb, name, e.getMessage());
            }
            throw new StoreUnavailableException(message, e);
        }
    }
}
