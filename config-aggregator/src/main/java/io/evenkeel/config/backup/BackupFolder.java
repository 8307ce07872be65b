package io.evenkeel.config.backup;

import com.google.common.hash.Hashing;
import com.google.common.hash.HashingOutputStream;
import com.google.common.io.MoreFiles;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder that holds the newest {@code keep} backups. Other files in it are left alone. */
public record BackupFolder(Path path, int keep) {
    private static final Pattern NAME = Pattern.compile("config-[0-9]{8}T[0-9]{6}\\.[0-9]{3}Z\\.jsonl");
    private static final DateTimeFormatter FILE_NAME = DateTimeFormatter.ofPattern(
                    "'config-'yyyyMMdd'T'HHmmss.SSS'Z.jsonl'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** Saves nothing if the configuration is empty or as it last was, so neither can push a useful backup out. */
    public void save(Backup backup) throws IOException {
        if (backup.services().isEmpty()) {
            return;
        }
        Files.createDirectories(path);
        List<Path> earlier;
        try (Stream<Path> files = Files.list(path)) {
            earlier = files.filter(
                            file -> NAME.matcher(file.getFileName().toString()).matches())
                    .sorted()
                    .toList();
        }
        if (!earlier.isEmpty() && holds(earlier.get(earlier.size() - 1), backup)) {
            return;
        }
        write(path.resolve(FILE_NAME.format(backup.taken())), backup::writeTo);
        for (Path old : earlier.subList(0, Math.max(0, earlier.size() + 1 - keep))) {
            if (!hasAny(old, backup.unreadable())) {
                Files.deleteIfExists(old);
            }
        }
    }

    /** The file appears whole and on disk, or not at all. Only its owner may read it. */
    public static void write(Path file, byte[] content) throws IOException {
        write(file, out -> out.write(content));
    }

    private interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    private static void write(Path file, Content content) throws IOException {
        Path partial = Files.createTempFile(file.toAbsolutePath().getParent(), ".backup", ".partial");
        try {
            try (FileChannel out = FileChannel.open(partial, StandardOpenOption.WRITE)) {
                content.writeTo(Channels.newOutputStream(out));
                out.force(true);
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** A backup that has a service which the store can no longer read may be the only way to get it back. */
    private static boolean hasAny(Path file, List<String> services) {
        return !services.isEmpty()
                && read(file).stream()
                        .flatMap(old -> old.services().stream())
                        .anyMatch(service -> services.contains(service.name()));
    }

    /** By digest, since reading the file would take twice the memory that the backup does. */
    private static boolean holds(Path file, Backup backup) {
        try (HashingOutputStream same = new HashingOutputStream(Hashing.sha256(), OutputStream.nullOutputStream())) {
            Instant taken = FILE_NAME.parse(file.getFileName().toString(), Instant::from);
            new Backup(taken, backup.services(), backup.unreadable()).writeTo(same);
            return MoreFiles.asByteSource(file).hash(Hashing.sha256()).equals(same.hash());
        } catch (IOException | DateTimeParseException e) {
            return false;
        }
    }

    private static Optional<Backup> read(Path file) {
        try {
            return Optional.of(Backup.decode(Files.readAllBytes(file)));
        } catch (IOException | InvalidValueException e) {
            return Optional.empty();
        }
    }
}
