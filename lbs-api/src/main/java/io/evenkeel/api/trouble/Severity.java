package io.evenkeel.api.trouble;

/** How soon a trouble needs a person, the most urgent first. */
public enum Severity {
    /** Calls fail, or new endpoints no longer reach clients. */
    CRITICAL,
    WARNING,
    /** Worth knowing, and perhaps intended. */
    NOTICE
}
