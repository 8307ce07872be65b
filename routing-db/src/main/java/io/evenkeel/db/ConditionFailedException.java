package io.evenkeel.db;

/** A write was refused, and changed nothing, because its {@link Condition} did not hold. */
public final class ConditionFailedException extends RuntimeException {
    private final boolean fenced;

    ConditionFailedException(String message, boolean fenced) {
        super(message);
        this.fenced = fenced;
    }

    /** Whether it was the fence that failed, rather than the expected revision or absence. */
    public boolean fenced() {
        return fenced;
    }
}
