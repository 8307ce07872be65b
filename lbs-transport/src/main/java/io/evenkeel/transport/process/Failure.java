package io.evenkeel.transport.process;

import org.jspecify.annotations.Nullable;

/** Ends a command with exit status 1 and one line that gives the cause and the remedy. */
public final class Failure extends RuntimeException {
    public Failure(String message) {
        super(message);
    }

    public Failure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
