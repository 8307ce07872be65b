package io.evenkeel.transport.access;

/** A caller was turned away. The message never holds a secret. */
public final class AccessDeniedException extends RuntimeException {
    private final boolean identified;

    private AccessDeniedException(String message, boolean identified) {
        super(message, null, false, false);
        this.identified = identified;
    }

    static AccessDeniedException unknown(String message) {
        return new AccessDeniedException(message, false);
    }

    static AccessDeniedException forbidden(String message) {
        return new AccessDeniedException(message, true);
    }

    /** Whether the caller is known and lacks a right, rather than being unknown. */
    public boolean identified() {
        return identified;
    }
}
