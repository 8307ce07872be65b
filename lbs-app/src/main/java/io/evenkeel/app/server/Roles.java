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
    public static final Path DEFAULT_DATA = Path.of("evenkeel-data");

    /** What is wrong with the flags, if they cannot be used together. */
    public Optional<String> usageError() {
        if (data.isEmpty() && !process.store.isGiven()) {
            return Optional.of(
                    "--store is missing; separate roles meet in etcd or ZooKeeper, and only `serve` embeds one");
        }
        return process.maxStreams < 1
                ? Optional.of("--max-streams: got " + process.maxStreams + ", expected 1 or more")
                : Optional.empty();
    }

    String command() {
        if (data.isPresent()) {
            return "serve";
        }
        return worker.isPresent() ? "worker" : proxy.isPresent() ? "proxy" : "aggregator";
    }
}
