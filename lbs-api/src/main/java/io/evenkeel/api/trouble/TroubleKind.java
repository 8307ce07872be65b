package io.evenkeel.api.trouble;

import static io.evenkeel.api.trouble.Severity.CRITICAL;
import static io.evenkeel.api.trouble.Severity.NOTICE;
import static io.evenkeel.api.trouble.Severity.WARNING;

import com.google.common.base.Ascii;

/** In lower case, each name is a value of the label {@code kind}, and with spaces it is the trouble's title. */
public enum TroubleKind {
    // Of a service.
    OUTAGE(CRITICAL),
    TABLE_NOT_STORED(CRITICAL),
    SERVICE_EMPTY(WARNING),
    REQUESTS_FAILING(NOTICE),
    ENDPOINTS_FAILING(WARNING),
    ENDPOINTS_STALLING(WARNING),
    ENDPOINTS_SUSPECT(WARNING),
    ENDPOINTS_SILENT(NOTICE),
    ENDPOINTS_UNHEALTHY(WARNING),
    HEALTH_CHECKS_IGNORED(WARNING),
    WEIGHTS_FROZEN(WARNING),
    IMBALANCED(NOTICE),
    LONG_CONNECTIONS(NOTICE),
    CANARY_CUT(WARNING),
    SIDE_TOO_SMALL(NOTICE),
    SIDE_EMPTY(NOTICE),
    OVERFLOWING(NOTICE),
    OVERFLOW_FULL(WARNING),
    HOT_KEY(WARNING),
    NO_FIGURES(WARNING),
    SOURCE_DEGRADED(NOTICE),
    CLIENTS_REFUSE(WARNING),
    TOO_LARGE_FOR_DNS(WARNING),
    FILE_REFUSED(WARNING),
    FILE_GONE(WARNING),
    ANNOTATION_REFUSED(WARNING),
    ANNOTATION_IGNORED(NOTICE),
    NOT_RUNNING(WARNING),

    // Of a process, or of the datacenter.
    NO_WORKER(CRITICAL),
    WORKER_UNREACHABLE(WARNING),
    WORKER_BEHIND(WARNING),
    STOPPING(WARNING),
    STORE_UNREACHABLE(CRITICAL),
    STORE_NEEDS_CARE(WARNING),
    STORED_VALUE_UNREADABLE(WARNING),
    SAVED_TABLES(WARNING),
    SETTINGS_UNREAD(WARNING),
    MEMORY_NEARLY_FULL(WARNING),
    NO_AGGREGATOR(NOTICE),
    AGGREGATOR_FAILING(WARNING),
    OWNER_UNREACHABLE(WARNING),
    OWNERSHIP_FLAPPING(WARNING),
    REPORTS_DROPPED(WARNING),
    KUBERNETES_UNWATCHED(CRITICAL),
    DATACENTER_UNREACHABLE(WARNING),
    CREDENTIALS_NOT_RELOADED(WARNING);

    private final Severity severity;

    TroubleKind(Severity severity) {
        this.severity = severity;
    }

    public Severity severity() {
        return severity;
    }

    /** As the API and the metrics spell it. */
    public String word() {
        return Ascii.toLowerCase(name());
    }
}
