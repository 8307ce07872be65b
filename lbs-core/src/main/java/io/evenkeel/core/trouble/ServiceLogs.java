package io.evenkeel.core.trouble;

import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.Journal;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The event logs of the services that one worker owns. */
public final class ServiceLogs {
    public static final Duration SWEEP_PERIOD = Duration.ofMinutes(5);

    private static final Logger LOG = LoggerFactory.getLogger(ServiceLogs.class);

    private final Folder<Journal> folder;
    private final LogWriter writer;
    private final LongSupplier clock;

    public ServiceLogs(RoutingDb db, LogWriter writer, LongSupplier clock) {
        folder = JournalCodec.ofServices(db);
        this.writer = writer;
        this.clock = clock;
    }

    public StoredLog open(String service) {
        return new StoredLog(folder, service, EventLog.OF_SERVICE, clock, writer::enqueue);
    }

    /** Reads what earlier owners left, in the background, and then gives the listener the whole log. */
    public void read(StoredLog log, Consumer<List<Event>> listener) {
        writer.read(log, () -> listener.accept(log.events()));
    }

    public void close(StoredLog log) {
        writer.release(log);
    }

    /** Deletes the logs of services that are gone, whoever removed them. Blocks. */
    public void sweep(Predicate<String> isGone) {
        try {
            folder.names().stream().filter(isGone).forEach(this::delete);
        } catch (StoreUnavailableException e) {
            LOG.debug("Cannot sweep event logs", e);
        }
    }

    private void delete(String service) {
        try {
            folder.delete(service, Condition.NONE);
        } catch (UnreadableValueException e) {
            LOG.debug("Left an event log that cannot be read", e);
        }
    }
}
