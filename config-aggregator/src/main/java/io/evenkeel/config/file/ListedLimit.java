package io.evenkeel.config.file;

import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.memory.MemoryCosts;
import org.jspecify.annotations.Nullable;

/** How many endpoints all service files together may list. Settings are kept whole, even where a worker cuts their lists. */
public record ListedLimit(long endpoints) {
    public static final ListedLimit NONE = new ListedLimit(Long.MAX_VALUE);

    /** As many as a process with this many bytes for its fleet could hold. */
    public static ListedLimit of(long fleetBytes, boolean isWorker) {
        return new ListedLimit(fleetBytes / (isWorker ? MemoryCosts.OWNED_ENDPOINT : MemoryCosts.PROXIED_ENDPOINT));
    }

    public static int count(@Nullable ServiceConfig config) {
        return config != null && config.discovery() instanceof ServiceConfig.Discovery.Fixed fixed
                ? fixed.endpoints().size()
                : 0;
    }

    /** A change that adds nothing is allowed even past the limit. */
    public boolean allows(long listed, long growth) {
        return growth <= 0 || listed + growth <= endpoints;
    }

    /** Completes "expected". */
    public String expected() {
        return "at most " + endpoints
                + " listed endpoints in all files together, which is what this process's heap holds;"
                + " remove unused services, or raise -Xmx";
    }
}
