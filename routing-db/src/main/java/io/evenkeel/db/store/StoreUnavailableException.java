package io.evenkeel.db.store;

import org.jspecify.annotations.Nullable;

/**
 * The store did not answer in time, or refused to serve us. The message is one line, fit to show. A write that ends
 * this way may or may not have been applied.
 */
public final class StoreUnavailableException extends RuntimeException {
    public StoreUnavailableException(String message) {
        super(message);
    }

    public StoreUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
