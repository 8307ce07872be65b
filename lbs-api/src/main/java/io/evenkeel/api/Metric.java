package io.evenkeel.api;

/** A signal that a service can be balanced on. */
public enum Metric {
    CPU,
    INFLIGHT,
    GPU,
    UTILIZATION
}
