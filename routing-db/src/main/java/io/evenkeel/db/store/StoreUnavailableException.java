package io.evenkeel.db.store;

import io.evenkeel.api.UnavailableException;
import org.jspecify.annotations.Nullable;

/**
 * The store did not answer in time, or refused to serve us. The message is one line, fit to show. A write that ends
 * this way may or may not have been applied.
 */
public final class StoreUnavailableException extends UnavailableException {
    public StoreUnavailableException(String message) {
        super(message, null);
    }

    public StoreUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
