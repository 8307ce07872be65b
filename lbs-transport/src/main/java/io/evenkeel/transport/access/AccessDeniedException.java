package io.evenkeel.transport.access;

/** A caller was turned away. The message never holds a secret. */
public final class AccessDeniedException extends RuntimeException {
    private final boolean isForbidden;

    private AccessDeniedException(String message, boolean isForbidden) {
        super(message, null, false, false);
        this.isForbidden = isForbidden;
    }

    static AccessDeniedException unknown(String message) {
        return new AccessDeniedException(message, false);
    }

    static AccessDeniedException forbidden(String message) {
        return new AccessDeniedException(message, true);
    }

    /** Whether the caller is known and lacks a right, rather than being unknown. */
    public boolean isForbidden() {
        return isForbidden;
    }
}
