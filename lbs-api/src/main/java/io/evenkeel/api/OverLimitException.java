package io.evenkeel.api;

/** A batch of reports was refused whole, because taking it would pass a limit. The message names the limit. */
public final class OverLimitException extends RuntimeException {
    public OverLimitException(String message) {
        super(message, null, false, false);
    }
}
