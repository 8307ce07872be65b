package io.evenkeel.config.admin;

/** An operation that does not fit what is stored. The message gives the cause and the remedy. */
public final class RefusedException extends RuntimeException {
    private final boolean missing;

    RefusedException(String message, boolean missing) {
        super(message, null, false, false);
        this.missing = missing;
    }

    /** Whether what it was to act on does not exist. */
    public boolean missing() {
        return missing;
    }
}
