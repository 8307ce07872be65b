package io.evenkeel.api.memory;

import io.evenkeel.api.Limits;

/** What things take of the heap, in bytes: measured, and rounded up. docs/reference/limits.md states the main ones. */
public final class MemoryCosts {
    /** A process that holds nothing. */
    public static final long IDLE_PROCESS = 48 << 20;

    /** In a worker: its loop, a full load history and event log, its meters and its xDS resources. */
    public static final long OWNED_SERVICE = 40 << 10;

    /** In a worker: its controllers and its last report, all that a proxy has, and part of a table being rewritten. */
    public static final long OWNED_ENDPOINT = 2560;

    /** In a proxy: its routing table and its settings. */
    public static final long PROXIED_SERVICE = 4 << 10;

    /** In a proxy: its row of the table, and a report that waits. */
    public static final long PROXIED_ENDPOINT = 768;

    /** Each character of a host name, zone or label is in a table, in a report, and in what replaces either. */
    public static final long ENDPOINT_CHARACTER = 4;

    /** Besides its characters. */
    public static final long ENDPOINT_LABEL = 192;

    /** An endpoint whose clients report their calls: the sums of those, and their recent history. */
    public static final long CALLED_ENDPOINT = 1536;

    public static final long CONNECTION = 10 << 10;
    public static final long GRPC_CALL = 2 << 10;

    /** A resource that an xDS stream follows, by name or through a wildcard. */
    public static final long SUBSCRIPTION = 192;

    /** An endpoint, a metric series or the like, in the objects from which an answer is written. */
    public static final long LISTED_ROW = 768;

    /** A service's summary, or a client's. */
    public static final long LISTED_SUMMARY = 2 << 10;

    /** For each byte of JSON or protobuf: the tree that it is parsed to, at the worst. */
    public static final long PARSING_FACTOR = 10;

    /** For each byte of a stored value: the records that remain once that tree is dropped. */
    public static final long PARSED_FACTOR = 5;

    private static final long PARSED_REPORT = 400;

    private MemoryCosts() {}

    /** A request's bytes with their parsed form. The number of items is limited, so a large one is mostly text. */
    public static long ofMessage(long bytes) {
        return Math.min(PARSING_FACTOR * bytes, 2 * bytes + Limits.REPORTS_PER_REQUEST * PARSED_REPORT);
    }
}
