package io.evenkeel.config;

import com.google.common.collect.Comparators;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.config.Telemetry.Duty;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.backup.BackupFolder;
import io.evenkeel.config.file.FileTree;
import io.evenkeel.config.file.ListedLimit;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.file.WatchedFolder;
import io.evenkeel.config.merge.ConfigWriter;
import io.evenkeel.config.merge.ConfigWriter.Update;
import io.evenkeel.config.merge.Merge;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Group;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.StoreSubscription;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the stored configuration in step with a folder. One thread scans the folder and, whenever the files or the store have
 * changed, merges all the files again and writes what differs. So every failure is mended by the next merge.
 */
public final class Aggregator implements AutoCloseable {
    public static final String DEFAULT_SOURCE = "files";

    private static final Logger LOG = LoggerFactory.getLogger(Aggregator.class);
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);
    /** Two pauses and a merge must fit in the 2 s in which a change is to apply. */
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(600);
    /** The pause is this many times as long as the scan, so that a large folder does not keep a core busy. */
    private static final int PAUSE_PER_SCAN = 20;

    private static final Duration EXPIRY_CHECK = Duration.ofSeconds(10);
    private static final Duration BACKUP_RETRY = Duration.ofMinutes(1);

    /**
     * What to watch, and for how long to keep things.
     *
     * @param name this process's, unique among the aggregators
     * @param folder without one, the aggregator only clears expired tombstones and takes backups
     * @param source the same for all aggregators of one set of files
     */
    public record Options(
            String name,
            Optional<Path> folder,
            String source,
            Duration tombstoneTime,
            Optional<BackupFolder> backups,
            Duration backupEvery) {}

    private final Options options;
    private final Clock clock;
    private final StoredSettings config;
    private final Group group;
    private final Telemetry telemetry;
    private final @Nullable WatchedFolder folder;
    private final ListedLimit limit;
    private final ConfigCache cache = new ConfigCache();
    private final AtomicBoolean dirty = new AtomicBoolean(true);
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Void> storeRead = new CompletableFuture<>();
    private final List<Loop> loops = new ArrayList<>();
    private final StoreSubscription watch;
    private volatile Optional<Ownership> ownership = Optional.empty();
    private volatile @Nullable StoreSubscription membership;
    private volatile boolean closed;
    private Instant firstFilesDue = Instant.MIN;
    private Instant merged = Instant.MIN;

    /**
     * Reads the files, and goes on in the background.
     *
     * @throws InvalidValueException if the folder cannot be read
     */
    public static Aggregator start(
            Options options, ServiceFileParser parser, RoutingDb db, Clock clock, MeterRegistry metrics) {
        Aggregator aggregator = open(options, parser, ListedLimit.NONE, db, clock, metrics);
        aggregator.begin();
        return aggregator;
    }

    /** Like {@link #start}, but it only reads until {@link #begin}, and refuses the files that are past the limit. */
    public static Aggregator open(
            Options options,
            ServiceFileParser parser,
            ListedLimit limit,
            RoutingDb db,
            Clock clock,
            MeterRegistry metrics) {
        Submission.requireSource("--source", options.source());
        WatchedFolder folder = null;
        if (options.folder().isPresent()) {
            folder = new WatchedFolder(options.folder().get(), parser, limit);
            try {
                folder.scan(clock.instant());
            } catch (IOException e) {
                throw new InvalidValueException(
                        "--config", options.folder().get(), "a folder of service files (" + FileTree.reason(e) + ")");
            }
        }
        return new Aggregator(options, folder, limit, db, clock, metrics);
    }

    private Aggregator(
            Options options,
            @Nullable WatchedFolder folder,
            ListedLimit limit,
            RoutingDb db,
            Clock clock,
            MeterRegistry metrics) {
        this.options = options;
        this.folder = folder;
        this.limit = limit;
        this.clock = clock;
        this.config = new StoredSettings(db);
        this.group = group(db, options.source());
        this.telemetry = new Telemetry(metrics);
        this.watch = config.services().watch(changes -> {
            cache.apply(changes);
            dirty.set(true);
            storeRead.complete(null);
        });
    }

    /** Those that can read the files of this source now. */
    public static Group group(RoutingDb db, String source) {
        return db.group("aggregators." + source);
    }

    /** What is wrong with its work now. Does not block. */
    public List<Trouble> troubles() {
        return telemetry.troubles();
    }

    /** The source whose files it stores now; empty for a standby. */
    public Optional<String> writes() {
        return telemetry.isWriter() ? Optional.of(options.source()) : Optional.empty();
    }

    public void begin() {
        firstFilesDue = clock.instant().plus(WatchedFolder.SETTLE.multipliedBy(3));
        repeat("aggregator", this::step);
        options.backups().ifPresent(backups -> repeat("backups", () -> backUp(backups)));
    }

    /** Completes once it has read the store. */
    public CompletableFuture<Void> storeRead() {
        return storeRead.copy();
    }

    /** Completes once the store holds what the files say, or this aggregator stands by behind another. */
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /** Throws an {@link OverLimitException} if storing these settings would pass the limit. */
    public void requireRoomFor(List<ServiceConfig> settings) {
        Map<String, Integer> stored = cache.listed();
        long growth = settings.stream()
                .mapToLong(next -> ListedLimit.count(next) - stored.getOrDefault(next.service(), 0))
                .sum();
        if (!limit.allows(stored.values().stream().mapToLong(count -> count).sum(), growth)) {
            throw new OverLimitException(
                    "there is no room for the " + growth + " endpoints that this adds: expected " + limit.expected());
        }
    }

    @Override
    public void close() {
        closed = true;
        loops.forEach(Loop::close);
        leave();
        watch.close();
    }

    /** {@code task} returns how long to pause before its next run. */
    private void repeat(String name, Supplier<Duration> task) {
        loops.add(new Loop(name, () -> Thread.sleep(task.get().toMillis())));
    }

    private Duration step() {
        long start = System.nanoTime();
        boolean readable = folder == null || scan(folder);
        Duration pause = Duration.ofNanos(System.nanoTime() - start).multipliedBy(PAUSE_PER_SCAN);
        Instant now = clock.instant().truncatedTo(ChronoUnit.MILLIS);
        // A file saved just before the start is still settling. To merge now would take it for deleted.
        boolean early = folder != null && folder.hasUnread() && now.isBefore(firstFilesDue);
        Duration check = Comparators.min(EXPIRY_CHECK, options.tombstoneTime().dividedBy(10));
        if (readable && !early && (dirty.getAndSet(false) || now.isAfter(merged.plus(check)))) {
            merged = now;
            cache.view().ifPresent(view -> reconcile(view, now));
        }
        boolean hurried = !ready.isDone() || (readable && folder != null && folder.hasUnread());
        return hurried ? SHORTEST_PAUSE : Comparators.min(LONGEST_PAUSE, Comparators.max(SHORTEST_PAUSE, pause));
    }

    /** An aggregator is in the group only while it can read its folder, so that one which can takes over. */
    private boolean scan(WatchedFolder watched) {
        try {
            if (watched.scan(clock.instant())) {
                dirty.set(true);
            }
        } catch (IOException e) {
            telemetry.failed(Duty.FOLDER, options.folder().orElseThrow() + ": " + FileTree.reason(e));
            leave();
            return false;
        }
        telemetry.succeeded(Duty.FOLDER);
        if (membership == null) {
            membership = group.join(new GroupMember(options.name(), ""), latest -> {
                ownership = latest;
                dirty.set(true);
            });
        }
        return true;
    }

    private void leave() {
        StoreSubscription joined = membership;
        if (joined != null) {
            joined.close();
            membership = null;
        }
        ownership = Optional.empty();
        telemetry.writer(false);
    }

    private void reconcile(ConfigCache.View view, Instant now) {
        Snapshot snapshot = view.snapshot();
        Submission submission = new Submission(
                options.source(),
                folder == null ? List.of() : folder.files(),
                folder == null ? List.of() : List.of(""),
                options.tombstoneTime(),
                true);
        Merge merge = new Merge(submission, snapshot.services(), now);
        telemetry.observed(snapshot, merge.strayErrors());
        Optional<Ownership> held = ownership;
        boolean writing = held.filter(present -> present.owns(options.source())).isPresent();
        telemetry.writer(writing);
        try {
            boolean done = (folder == null || writing)
                    ? write(view, merge, new ConfigWriter(config, held.map(Ownership::fence)))
                    : held.isPresent();
            if (done) {
                telemetry.succeeded(Duty.STORE);
                ready.complete(null);
            }
        } catch (ConditionFailedException | UnreadableValueException e) {
            LOG.debug("Another process got there first", e);
            dirty.set(true);
        } catch (StoreUnavailableException e) {
            failed(Duty.STORE, String.valueOf(e.getMessage()));
            dirty.set(true);
        }
    }

    /** Says whether the store now holds the files. */
    private boolean write(ConfigCache.View view, Merge merge, ConfigWriter writer) {
        // The files cannot bring back a last good setting, a tombstone or a pushed service. So these go first.
        boolean wiped = !view.lost().isEmpty();
        Snapshot snapshot = view.snapshot();
        List<Update> updates = wiped
                ? writer.updateAll(
                        view.lost().keySet(),
                        Map.of(),
                        stored -> stored.isNone() ? view.lost().getOrDefault(stored.service(), stored) : stored)
                : writer.updateAll(
                        snapshot.writable(merge.services()),
                        snapshot.services(),
                        stored -> merge.decide(stored).next());
        List<Update> written =
                updates.stream().filter(update -> update.revision() > 0).toList();
        written.forEach(update -> cache.await(view, update.revision()));
        if (wiped) {
            telemetry.rewrote(written.size());
        } else {
            telemetry.wrote(written);
        }
        return !wiped;
    }

    private Duration backUp(BackupFolder backups) {
        if (!ready.isDone()) {
            return SHORTEST_PAUSE;
        }
        try {
            backups.save(Backup.take(config, clock.instant()));
            telemetry.succeeded(Duty.BACKUP);
            return options.backupEvery();
        } catch (IOException e) {
            failed(Duty.BACKUP, backups.path() + ": " + FileTree.reason(e));
        } catch (StoreUnavailableException | InvalidValueException e) {
            failed(Duty.BACKUP, String.valueOf(e.getMessage()));
        }
        return Comparators.min(BACKUP_RETRY, options.backupEvery());
    }

    /** Closing interrupts whatever is under way, and that is no failure. */
    private void failed(Duty duty, String reason) {
        if (!closed) {
            telemetry.failed(duty, reason);
        }
    }
}
