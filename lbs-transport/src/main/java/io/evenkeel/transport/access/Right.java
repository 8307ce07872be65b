package io.evenkeel.transport.access;

/** What a caller may do. No right implies another, but that whoever may report may also report calls. */
public enum Right {
    /** Receive xDS, and read tables, configuration and metrics. */
    READ,
    /** Send reports, for the caller's services. */
    REPORT,
    /** As a client, say how its calls to the caller's services went. That can lower weights, and adds no endpoint. */
    REPORT_CALLS,
    /** Change configuration and drain endpoints. */
    OPERATE
}
