package io.evenkeel.core.worker;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that the last owner had, and that the store lacks. It was purged, or else lost in a wipe and is about to be stored
 * again. Until that is clear the service runs on what its table shows of the file, since the defaults would change its
 * weights, its endpoints and its clients' settings. Not thread-safe.
 */
final class MissingFile {
    private static final Logger LOG = LoggerFactory.getLogger(MissingFile.class);
    private static final long WAIT = ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos();

    private final ServiceConfig standIn;
    private final BooleanSupplier storeHasHadFiles;
    private long since;

    MissingFile(RoutingTable last, BooleanSupplier storeHasHadFiles, long now) {
        this.storeHasHadFiles = storeHasHadFiles;
        since = now;
        ServiceConfig defaults = ServiceConfig.defaults(last.service());
        boolean listed = !last.optedIn() && !last.notes().listSource().isEmpty();
        // With no list to read them from, static weights are those in force.
        String strategy = last.clients().level() ? "round_robin" : listed ? "static" : "pid";
        standIn = new ServiceConfig(
                last.service(),
                listed ? new Discovery.Unknown() : defaults.discovery(),
                Map.of(strategy, 100.0),
                defaults.metrics(),
                defaults.interval(),
                defaults.expireAfter(),
                defaults.slowStart(),
                last.clients());
        LOG.warn(
                "{}: the routing DB lacks its file; it keeps what its table shows of it, until the file is stored again or"
                        + " the routing DB has held other files for a minute",
                last.service());
    }

    ServiceConfig standIn() {
        return standIn;
    }

    /** Call every round. A store that has never held a file proves nothing, however long the aggregator is away. */
    boolean isPurged(long now) {
        since = storeHasHadFiles.getAsBoolean() ? since : now;
        return now - since >= WAIT;
    }
}
