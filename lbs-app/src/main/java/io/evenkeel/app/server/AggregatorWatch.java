package io.evenkeel.app.server;

import com.google.common.collect.Maps;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.config.Aggregator;
import io.evenkeel.core.trouble.DatacenterJournal;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.StoreSubscription;
import io.evenkeel.proto.v1.TroubleStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices when no aggregator reads service files. */
final class AggregatorWatch implements Supplier<List<Trouble>>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(AggregatorWatch.class);

    /** Each takes a watch. */
    private static final int MAX_SOURCES = 32;

    /** Processes that are started together come up in any order. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final RoutingDb db;
    private final DatacenterJournal journal;
    private final Map<String, StoreSubscription> watches = new HashMap<>();
    private final Map<String, Boolean> present = new ConcurrentHashMap<>();
    private long lastSeen = System.nanoTime();
    private boolean absent;
    private boolean closed;

    AggregatorWatch(RoutingDb db, DatacenterJournal journal) {
        this.db = db;
        this.journal = journal;
    }

    /** What the live aggregators have stored of their troubles. */
    List<TroubleStatus> reported() {
        return Maps.filterKeys(journal.sources(), source -> present.getOrDefault(source, false)).values().stream()
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public synchronized List<Trouble> get() {
        follow(Aggregator.DEFAULT_SOURCE);
        journal.sources().keySet().forEach(this::follow);
        long now = System.nanoTime();
        lastSeen = present.size() < watches.size() || present.containsValue(true) ? now : lastSeen;
        boolean was = absent;
        absent = now - lastSeen > PATIENCE.toNanos();
        if (absent && !was) {
            LOG.info("No service file is being read, since no aggregator has a folder");
        }
        return absent
                ? List.of(
                        Trouble.of(TroubleKind.NO_AGGREGATOR, "No service file is being read.")
                                .meanwhile(
                                        "Services keep the settings that are stored or pushed, or else the defaults.")
                                .nextStep(
                                        "To use files, run `evenkeel aggregator` or `evenkeel serve` with a `--config` folder that it can read."))
                : List.of();
    }

    @Override
    public synchronized void close() {
        closed = true;
        watches.values().forEach(StoreSubscription::close);
    }

    private void follow(String source) {
        if (!closed && watches.size() < MAX_SOURCES) {
            watches.computeIfAbsent(
                    source,
                    same -> Aggregator.group(db, source)
                            .watch(view -> present.put(source, !view.members().isEmpty())));
        }
    }
}
