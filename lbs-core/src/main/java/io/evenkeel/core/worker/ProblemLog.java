package io.evenkeel.core.worker;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A service's trouble, logged when it begins, changes or ends, and not in every round between. Not thread-safe. */
final class ProblemLog {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    private final String service;
    private @Nullable String current;

    ProblemLog(String service) {
        this.service = service;
    }

    void raise(String trouble) {
        if (!Objects.equals(current, trouble)) {
            LOG.warn("{}: {}", service, trouble);
        }
        current = trouble;
    }

    void clear(String recovery) {
        if (current != null) {
            LOG.info("{}: {}", service, recovery);
        }
        current = null;
    }
}
