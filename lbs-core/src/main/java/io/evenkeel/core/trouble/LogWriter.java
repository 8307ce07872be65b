package io.evenkeel.core.trouble;

import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings logs and the routing DB in step, a few at a time and in turn. Run it every {@link #PERIOD}, on a thread that may block. */
public final class LogWriter implements Runnable {
    public static final Duration PERIOD = Duration.ofSeconds(1);

    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    private static final int LOGS_PER_RUN = 50;

    /** A log waits here once at most. */
    private final Set<StoredLog> due = new LinkedHashSet<>();

    private final Map<StoredLog, Runnable> unread = new HashMap<>();
    private final Counter written;
    private final Counter failed;

    public LogWriter(MeterRegistry meters) {
        written = meters.counter("evenkeel.event.log.writes", "outcome", "written");
        failed = meters.counter("evenkeel.event.log.writes", "outcome", "failed");
    }

    synchronized void enqueue(StoredLog log) {
        due.add(log);
    }

    /** Has the log read, whether or not there is anything to write. */
    synchronized void read(StoredLog log, Runnable then) {
        unread.put(log, then);
        due.add(log);
    }

    /** For a log that gets no more events. Those that it has are dropped if they cannot be written soon. */
    synchronized void release(StoredLog log) {
        unread.remove(log);
        if (!log.mayWrite()) {
            due.remove(log);
        }
    }

    @Override
    public void run() {
        for (StoredLog log : next()) {
            try {
                written.increment(log.sync() ? 1 : 0);
                synced(log).run();
            } catch (ConditionFailedException e) {
                LOG.debug("Another process added to an event log first", e);
            } catch (StoreUnavailableException e) {
                failed.increment();
                LOG.debug("Events wait for the routing DB", e);
                return;
            }
        }
    }

    private synchronized List<StoredLog> next() {
        return due.stream()
                .filter(log -> unread.containsKey(log) || log.mayWrite())
                .limit(LOGS_PER_RUN)
                .toList();
    }

    private synchronized Runnable synced(StoredLog log) {
        due.remove(log);
        if (log.hasUnstored()) {
            due.add(log);
        }
        return Objects.requireNonNullElse(unread.remove(log), () -> {});
    }
}
