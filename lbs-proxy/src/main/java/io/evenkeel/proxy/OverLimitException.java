package io.evenkeel.proxy;

/** A batch of reports was refused whole, because taking it would pass a limit. The message names the limit. */
public final class OverLimitException extends RuntimeException {
    OverLimitException(String message) {
        super(message, null, false, false);
    }
}
