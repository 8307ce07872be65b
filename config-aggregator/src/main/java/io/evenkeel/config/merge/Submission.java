package io.evenkeel.config.merge;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.config.file.ServiceFile;
import java.time.Duration;
import java.util.List;

/**
 * The files that a source has now.
 *
 * @param folders the path prefixes under which {@code files} is complete, so that a file not among them was deleted
 * @param tombstoneTime how long the service of a deleted file goes on
 * @param watched whether the source keeps looking, and so will withdraw a refusal that no longer holds
 */
public record Submission(
        String source, List<ServiceFile> files, List<String> folders, Duration tombstoneTime, boolean watched) {

    public static final Duration DEFAULT_TOMBSTONE_TIME = Duration.ofDays(7);

    private static final int MAX_SOURCE_LENGTH = 200;

    public Submission {
        requireSource("source", source);
        files = List.copyOf(files);
        folders = List.copyOf(folders);
    }

    public static String requireSource(String field, String source) {
        if (!Names.isName(source) || source.length() > MAX_SOURCE_LENGTH) {
            throw new InvalidValueException(
                    field,
                    source,
                    "1 to " + MAX_SOURCE_LENGTH + " letters, digits, '.', '_' or '-', such as team-shop");
        }
        return source;
    }
}
