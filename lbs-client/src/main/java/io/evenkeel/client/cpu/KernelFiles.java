package io.evenkeel.client.cpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** The small text formats of {@code /proc} and {@code /sys}. */
final class KernelFiles {
    static final Splitter WORDS = Splitter.onPattern("\\s+").omitEmptyStrings();
    static final Splitter COMMAS = Splitter.on(',').omitEmptyStrings();

    private KernelFiles() {}

    /** Names in these files are any bytes at all, so decoding must not fail. */
    static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readAllBytes(), UTF_8).strip();
        }
    }

    /** A file that may not be read is not taken for one that is missing. */
    static Optional<String> readIfPresent(Path file) throws IOException {
        try {
            return Optional.of(read(file));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    static long number(Path file, String text) throws IOException {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IOException(
                    file + ": expected a number, got \"" + InvalidValueException.printable(text) + "\"", e);
        }
    }

    /** The value in a file of {@code key value} lines. */
    static String field(Path file, String key) throws IOException {
        return read(file)
                .lines()
                .map(WORDS::splitToList)
                .filter(words -> words.size() == 2 && words.get(0).equals(key))
                .map(words -> words.get(1))
                .findFirst()
                .orElseThrow(() -> new IOException(file + " has no " + key));
    }
}
