package io.evenkeel.api;

/** The bounds that more than one role enforces. docs/reference/limits.md lists them with all the others. */
public final class Limits {
    public static final int SERVICES = 20_000;
    public static final int ENDPOINTS_PER_SERVICE = 50_000;
    public static final int REPORTS_PER_REQUEST = 50_000;
    public static final int LABELS_PER_REPORT = 16;
    public static final int REPORT_REQUEST_BYTES = 16 << 20;

    public static final int SETTINGS_ANNOTATION_BYTES = 4 << 10;

    /** With more zones than this, a service has no zone affinity. */
    public static final int ZONES_PER_SERVICE = 64;

    private Limits() {}
}
