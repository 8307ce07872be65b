package io.evenkeel.api.memory;

import io.grpc.Status;

/** A {@link Reservation} could not grow. The message gives the figures and the remedy. */
public final class NoRoomException extends RuntimeException {
    private final boolean temporary;

    NoRoomException(String message, boolean temporary) {
        super(message, null, false, false);
        this.temporary = temporary;
    }

    /** Whether it would fit once the other requests under way have ended. */
    public boolean isTemporary() {
        return temporary;
    }

    public Status toStatus() {
        return (temporary ? Status.UNAVAILABLE : Status.RESOURCE_EXHAUSTED).withDescription(getMessage());
    }
}
