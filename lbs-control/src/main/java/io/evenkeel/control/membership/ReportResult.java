package io.evenkeel.control.membership;

/** What became of a report. */
public enum ReportResult {
    ACCEPTED,
    /** The service's endpoints are listed, and this address is not among them. */
    NOT_LISTED,
    /** Its time is no later than that of a report already taken. */
    OUT_OF_ORDER,
    /** It would register more endpoints than a service may have. */
    TOO_MANY_ENDPOINTS
}
