package io.evenkeel.config.file;

import io.evenkeel.api.ServiceConfig;
import io.evenkeel.config.yaml.Problem;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What came of reading one service file.
 *
 * @param path with {@code /} between folders, as messages should show it
 * @param service the service that the file claims; null if it is too broken to tell
 * @param config null exactly when there are problems
 * @param blank whether the file is empty, as it is for a moment whenever a program rewrites it
 */
public record ServiceFile(
        String path, @Nullable String service, @Nullable ServiceConfig config, List<Problem> problems, boolean blank) {

    public ServiceFile {
        problems = List.copyOf(problems);
    }

    /** The service that a file at this path stands for, unless it names another. Not always a valid name. */
    public static String defaultService(String path) {
        String name = path.substring(path.lastIndexOf('/') + 1);
        return name.replaceFirst("(?i)\\.ya?ml$", "");
    }
}
