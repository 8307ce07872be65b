package io.evenkeel.client.report;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A trouble that is logged when it begins, changes or ends, and not each time between. Not thread-safe. */
public final class RecurringWarning {
    private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

    private final EndpointIdentity identity;
    private final String recovery;
    private @Nullable String current;

    public RecurringWarning(EndpointIdentity identity, String recovery) {
        this.identity = identity;
        this.recovery = recovery;
    }

    public void raise(String trouble) {
        if (!trouble.equals(current)) {
            LOG.warn("{}: {}", identity, trouble);
        }
        current = trouble;
    }

    public void clear() {
        if (current != null) {
            LOG.info("{}: {}", identity, recovery);
        }
        current = null;
    }
}
