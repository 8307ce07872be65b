package io.evenkeel.transport.access;

/** What a caller may do. No right implies another. */
public enum Right {
    /** Receive xDS, and read tables, configuration and metrics. */
    READ,
    /** Send reports, for the caller's services. */
    REPORT,
    /** Change configuration and drain endpoints. */
    OPERATE
}
