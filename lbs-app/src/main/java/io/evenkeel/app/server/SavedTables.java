package io.evenkeel.app.server;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import io.evenkeel.db.TablesFile;
import io.evenkeel.db.UnreadableValueException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands between the watch of the tables and those who serve them. It keeps a copy on disk, and gives them that copy if the
 * process starts while the routing DB is down. The write side never sees it.
 */
final class SavedTables implements Consumer<Changes<RoutingTable>> {
    private static final Logger LOG = LoggerFactory.getLogger(SavedTables.class);

    /** The pause after a save is this many times as long as the save, so that a large fleet does not keep a core busy. */
    private static final int PAUSE_PER_SAVE = 20;

    private final TablesFile file;
    private final Consumer<Changes<RoutingTable>> readers;
    private final Counter failures;

    // Guarded by this: what the readers have been given.
    private final Map<String, Stored<RoutingTable>> tables = new HashMap<>();
    private final Map<String, UnreadableValueException> unreadable = new HashMap<>();
    private String identity = "";
    private long revision;
    private boolean unsaved;
    private boolean triedFile;

    /** Held while the file is written, so that the watch never waits for the disk. */
    private final Object writing = new Object();

    private volatile long nextSave = System.nanoTime();
    /** When the tables were saved, for as long as they are the ones served. */
    private volatile @Nullable Instant servingFrom;

    private volatile @Nullable String failure;

    SavedTables(TablesFile file, Consumer<Changes<RoutingTable>> readers, MeterRegistry meters) {
        this.file = file;
        this.readers = readers;
        this.failures = meters.counter("evenkeel.saved.tables.failures");
        meters.gauge("evenkeel.saved.tables.served", this, saved -> saved.servingFrom == null ? 0 : 1);
    }

    /** Takes a batch of the watch. */
    @Override
    public synchronized void accept(Changes<RoutingTable> batch) {
        Changes<RoutingTable> changes = batch;
        if (servingFrom != null) {
            // The first batch is the whole folder, and cannot know what the file had besides.
            Set<String> gone =
                    Set.copyOf(Sets.difference(Sets.union(tables.keySet(), unreadable.keySet()), batch.names()));
            changes = new Changes<>(batch.identity(), batch.revision(), batch.put(), gone, batch.unreadable());
            servingFrom = null;
            LOG.info("Serving the routing DB's tables in place of the saved ones");
        }
        unsaved = true;
        pass(changes);
    }

    /** Serves the file, unless the watch has spoken or this was tried before. Returns whether it now does. */
    synchronized boolean fallBack() {
        if (triedFile || !identity.isEmpty()) {
            return false;
        }
        triedFile = true;
        try {
            file.read().ifPresent(saved -> {
                servingFrom = saved.at().truncatedTo(ChronoUnit.SECONDS);
                pass(saved.tables());
                LOG.warn("{}", trouble().orElseThrow());
            });
        } catch (IOException e) {
            failed(file.path() + " " + e.getMessage()
                    + ", so this worker serves nothing until the routing DB answers.");
        }
        return servingFrom != null;
    }

    void saveIfDue() {
        if (System.nanoTime() - nextSave >= 0) {
            save();
        }
    }

    void save() {
        synchronized (writing) {
            long start = System.nanoTime();
            try {
                Optional<Changes<RoutingTable>> whole = takeUnsaved();
                if (whole.isPresent()) {
                    file.write(new TablesFile.Saved(whole.get(), Instant.now()));
                    failure = null;
                }
            } catch (IOException e) {
                synchronized (this) {
                    unsaved = true;
                }
                failed("Cannot save the routing tables (" + e + "), so a restart while the routing DB is down would"
                        + " serve older ones, or none. Check the folder of --data.");
            }
            nextSave = start + PAUSE_PER_SAVE * (System.nanoTime() - start);
        }
    }

    /** For {@code status}. */
    Optional<String> trouble() {
        return Optional.ofNullable(servingFrom)
                .map(at -> "This worker serves the routing tables that it saved at " + at
                        + ", since it has not read the routing DB since it started.")
                .or(() -> Optional.ofNullable(failure));
    }

    private void pass(Changes<RoutingTable> changes) {
        if (!changes.identity().equals(identity)) {
            // Revisions compare only within one store.
            tables.clear();
            unreadable.clear();
        }
        identity = changes.identity();
        revision = changes.revision();
        unreadable.keySet().removeAll(changes.names());
        unreadable.putAll(changes.unreadable());
        tables.keySet().removeAll(changes.removed());
        tables.putAll(changes.put());
        readers.accept(changes);
    }

    private synchronized Optional<Changes<RoutingTable>> takeUnsaved() {
        if (!unsaved) {
            return Optional.empty();
        }
        unsaved = false;
        // For a table that cannot be read, the last one stands.
        return Optional.of(new Changes<>(
                identity,
                revision,
                Map.copyOf(tables),
                Set.of(),
                Map.copyOf(Maps.filterKeys(unreadable, service -> !tables.containsKey(service)))));
    }

    private void failed(String message) {
        failures.increment();
        if (!message.equals(failure)) {
            LOG.warn("{}", message);
        }
        failure = message;
    }
}
