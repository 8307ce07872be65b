package io.evenkeel.config.backup;

import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder that holds the newest {@code keep} backups. Other files in it are left alone. */
public record BackupFolder(Path path, int keep) {
    private static final Pattern NAME = Pattern.compile("config-[0-9]{8}T[0-9]{6}\\.[0-9]{3}Z\\.jsonl");
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss.SSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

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
        write(path.resolve("config-" + STAMP.format(backup.taken()) + ".jsonl"), backup.encode());
        for (Path old : earlier.subList(0, Math.max(0, earlier.size() + 1 - keep))) {
            if (!hasAny(old, backup.unreadable())) {
                Files.deleteIfExists(old);
            }
        }
    }

    /** The file appears whole and on disk, or not at all. Only its owner may read it. */
    public static void write(Path file, byte[] content) throws IOException {
        Path partial = Files.createTempFile(file.toAbsolutePath().getParent(), ".backup", ".partial");
        try {
            Files.write(partial, content, StandardOpenOption.SYNC);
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

    private static boolean holds(Path file, Backup backup) {
        return read(file)
                .filter(old -> old.services().equals(backup.services()))
                .isPresent();
    }

    private static Optional<Backup> read(Path file) {
        try {
            return Optional.of(Backup.decode(Files.readAllBytes(file)));
        } catch (IOException | InvalidValueException e) {
            return Optional.empty();
        }
    }
}
