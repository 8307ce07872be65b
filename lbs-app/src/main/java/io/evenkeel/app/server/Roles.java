package io.evenkeel.app.server;

import java.nio.file.Path;
import java.util.Optional;

/**
 * The roles that one process plays, each with its flags. A worker always has a proxy beside it.
 *
 * @param data where to embed a store if {@code --store} is not given; only {@code serve} can
 */
public record Roles(
        ProcessOptions process,
        Optional<ProxyOptions> proxy,
        Optional<WorkerOptions> worker,
        Optional<AggregatorOptions> aggregator,
        Optional<Path> data) {
    /** The command's name. */
    String role() {
        if (data.isPresent()) {
            return "serve";
        }
        return worker.isPresent() ? "worker" : proxy.isPresent() ? "proxy" : "aggregator";
    }
}
