package io.evenkeel.db.zookeeper;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The embedded store's folder cannot be used. The message is one line, with the remedy. */
public final class DataFolderException extends IOException {
    DataFolderException(Path folder, String problem, @Nullable Throwable cause) {
        super("the data folder " + folder + " " + problem, cause);
    }
}
