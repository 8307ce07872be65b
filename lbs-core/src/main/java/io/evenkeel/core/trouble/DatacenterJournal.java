package io.evenkeel.core.trouble;

import com.google.common.collect.Sets;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.StoreSubscription;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.proto.v1.Journal;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the routing DB keeps for the datacenter's operators: its event log, and the troubles of aggregators, which nobody can
 * ask. Every process follows it and adds what it sees, so no event depends on one of them being alive. Safe for many threads.
 */
public final class DatacenterJournal {
    private static final Logger LOG = LoggerFactory.getLogger(DatacenterJournal.class);
    private static final String EVENTS = "events";
    private static final String SOURCE = "source.";

    private final Folder<Journal> folder;
    private final StoredLog log;
    private final Map<String, List<TroubleStatus>> bySource = new ConcurrentHashMap<>();
    private volatile boolean read;

    public DatacenterJournal(RoutingDb db, LogWriter writer, LongSupplier clock) {
        folder = JournalCodec.ofDatacenter(db);
        log = new StoredLog(folder, EVENTS, EventLog.OF_DATACENTER, clock, writer::enqueue);
    }

    public StoreSubscription watch() {
        return folder.watch(this::apply);
    }

    public StoredLog log() {
        return log;
    }

    /** By each source of service files that has had an aggregator, what that last found wrong. */
    public Map<String, List<TroubleStatus>> sources() {
        return Map.copyOf(bySource);
    }

    /** Stores an aggregator's troubles, unless they are there already. Blocks. A failure is mended by the next call. */
    public void publish(String source, List<TroubleStatus> troubles) {
        if (read && !troubles.equals(bySource.get(source)) && !folder.isShortOfSpace()) {
            try {
                Journal journal = Journal.newBuilder().addAllTroubles(troubles).build();
                try {
                    folder.put(SOURCE + source, journal, Condition.NONE);
                } catch (UnreadableValueException e) {
                    if (!e.newer()) {
                        folder.put(SOURCE + source, journal, Condition.atRevision(e.revision()));
                    }
                }
            } catch (StoreUnavailableException | ConditionFailedException e) {
                LOG.debug("Cannot store the aggregator's troubles", e);
            }
        }
    }

    private void apply(Changes<Journal> changes) {
        Sets.union(changes.removed(), changes.unreadable().keySet()).stream()
                .filter(name -> name.startsWith(SOURCE))
                .forEach(name -> bySource.remove(name.substring(SOURCE.length())));
        changes.put().forEach((name, journal) -> {
            if (name.equals(EVENTS)) {
                log.observe(journal.value().getEventsList());
            } else if (name.startsWith(SOURCE)) {
                bySource.put(name.substring(SOURCE.length()), journal.value().getTroublesList());
            }
        });
        read = true;
    }
}
