package io.evenkeel.api;

import org.jspecify.annotations.Nullable;

/** Something that a request needs does not answer now, and may later. The message is one line, fit to show. */
public class UnavailableException extends RuntimeException {
    public UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
