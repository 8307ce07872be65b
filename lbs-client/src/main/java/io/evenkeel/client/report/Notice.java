package io.evenkeel.client.report;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A trouble that is logged when it begins, changes or ends, and not each time between. Not thread-safe. */
public final class Notice {
    private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

    private final Identity who;
    private final String relief;
    private @Nullable String current;

    public Notice(Identity who, String relief) {
        this.who = who;
        this.relief = relief;
    }

    public void raise(String trouble) {
        if (!trouble.equals(current)) {
            LOG.warn("{}: {}", who, trouble);
        }
        current = trouble;
    }

    public void clear() {
        if (current != null) {
            LOG.info("{}: {}", who, relief);
        }
        current = null;
    }
}
