package io.evenkeel.config.file;

import io.evenkeel.api.yaml.Problem;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The service files of a folder, as they were when each last stood still. A file that is being written, or is gone for
 * a moment, keeps its earlier content here. Each file settles on its own, so a restless one delays no other.
 *
 * <p>It polls, because change notification misses what matters most: network mounts, a folder that is replaced or
 * unmounted, and links whose target changes elsewhere. Not thread-safe.
 */
public final class WatchedFolder {
    /** How long a file must stay unchanged, or stay away, to be believed. */
    public static final Duration SETTLE = Duration.ofMillis(500);
    /** Some file systems keep times this coarsely, so a second edit may leave the stamp as it was. */
    private static final Duration STAMP_RESOLUTION = Duration.ofSeconds(2);

    /** One path. {@code seen} is null while it is away, and {@code file} until it first settles. */
    private static final class Watched {
        private FileTree.@Nullable Entry seen;
        private Instant seenSince = Instant.MIN;
        private @Nullable ServiceFile file;

        /** A new file as it first was. Parsing is most of a large load, and can be done while the files settle. */
        private @Nullable ServiceFile preview;
        /** Whether {@code file} is the content that goes with {@code seen}, for certain. */
        private boolean trusted;

        /** How many endpoints the file lists, if it was refused for that. */
        private int refusedFor;
    }

    private final Path root;
    private final ServiceFileParser parser;
    private final Map<String, Watched> paths = new TreeMap<>();
    private final ListedLimit limit;
    private long listed;

    /** The endpoints in previews, which are not counted in {@code listed} yet. */
    private long previewed;

    private boolean scanned;

    public WatchedFolder(Path root, ServiceFileParser parser, ListedLimit limit) {
        this.limit = limit;
        this.root = root;
        this.parser = parser;
    }

    /**
     * Looks at the folder once, and says whether {@link #files()} changed.
     *
     * @throws IOException if the folder itself cannot be listed; nothing changes then
     */
    public boolean scan(Instant now) throws IOException {
        Map<String, FileTree.Entry> entries = new HashMap<>();
        for (FileTree.Entry entry : FileTree.list(root, "")) {
            entries.put(entry.path(), entry);
            paths.computeIfAbsent(entry.path(), path -> new Watched());
        }
        previewed = paths.values().stream()
                .mapToLong(watched -> count(watched.preview))
                .sum();
        boolean changed = false;
        for (Map.Entry<String, Watched> path : paths.entrySet()) {
            changed |= follow(path.getValue(), entries.get(path.getKey()), now);
        }
        paths.values().removeIf(watched -> watched.seen == null && watched.file == null);
        scanned = true;
        return changed;
    }

    /** In the order of their paths. */
    public List<ServiceFile> files() {
        return paths.values().stream()
                .map(watched -> watched.file)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Whether some file has been seen but not yet read. */
    public boolean hasUnread() {
        return paths.values().stream().anyMatch(watched -> watched.file == null);
    }

    private boolean follow(Watched watched, FileTree.@Nullable Entry entry, Instant now) {
        if (!Objects.equals(entry, watched.seen) || now.isBefore(watched.seenSince)) {
            watched.seen = entry;
            watched.trusted = false;
            // At the start, only the file's own time can tell how long it has stood still.
            FileTree.Stamp stamp = scanned || entry == null ? null : entry.stamp();
            watched.seenSince = stamp != null && stamp.changed().isBefore(now) ? stamp.changed() : now;
        }
        if (watched.trusted && !fitsNow(watched)) {
            return false;
        }
        if (now.isBefore(watched.seenSince.plus(SETTLE))) {
            if (entry != null
                    && watched.file == null
                    && watched.preview == null
                    && limit.allows(listed, previewed + 1)) {
                watched.preview = parser.parse(entry);
                previewed += count(watched.preview);
            }
            return false;
        }
        ServiceFile before = watched.file;
        if (entry == null) {
            keep(watched, null);
        } else {
            read(watched, entry, now);
        }
        return !Objects.equals(before, watched.file);
    }

    private void read(Watched watched, FileTree.Entry entry, Instant now) {
        try {
            byte[] content = entry.read();
            if (FileTree.Stamp.of(entry.location()).equals(entry.stamp())) {
                ServiceFile known = watched.file != null ? watched.file : watched.preview;
                if (known == null || fitsNow(watched) || !known.digest().equals(ServiceFile.digestOf(content))) {
                    keep(watched, parser.parse(entry.path(), content));
                } else if (watched.file == null) {
                    keep(watched, known);
                }
                watched.preview = null;
                watched.trusted = now.isAfter(watched.seenSince.plus(STAMP_RESOLUTION));
            }
        } catch (NoSuchFileException e) {
            // It went between the listing and now. The next scan sees that.
        } catch (IOException e) {
            keep(watched, ServiceFile.unreadable(entry.path(), FileTree.reason(e)));
        }
    }

    /** A file past the limit is kept as an invalid one, so its service keeps its last good settings. */
    private void keep(Watched watched, @Nullable ServiceFile file) {
        int before = count(watched.file);
        boolean fits = limit.allows(listed, count(file) - before);
        watched.refusedFor = fits ? 0 : count(file);
        watched.file = file == null || fits
                ? file
                : file.refused(new Problem(1, "endpoints", count(file) + " endpoints", limit.expected(), null));
        listed += count(watched.file) - before;
    }

    private boolean fitsNow(Watched watched) {
        return watched.refusedFor > 0 && limit.allows(listed, watched.refusedFor);
    }

    private static int count(@Nullable ServiceFile file) {
        return file == null ? 0 : ListedLimit.count(file.config());
    }
}
