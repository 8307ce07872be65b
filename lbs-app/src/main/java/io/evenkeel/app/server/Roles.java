package io.evenkeel.app.server;

import io.evenkeel.db.TablesFile;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The roles that one process plays, each with its flags. A worker always has a proxy beside it.
 *
 * @param data where a worker saves its tables, or where {@code serve} embeds a store if {@code --store} is not given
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
        if (!isServe() && !process.store.isGiven()) {
            return Optional.of(
                    "--store is missing; separate roles meet in etcd or ZooKeeper, and only `serve` embeds one");
        }
        return process.maxStreams < 1
                ? Optional.of("--max-streams: got " + process.maxStreams + ", expected 1 or more")
                : Optional.empty();
    }

    /** Where the tables of an external store are saved, if anywhere. */
    Optional<TablesFile> tablesFile() {
        return data.filter(folder -> process.store.isGiven())
                .map(folder ->
                        new TablesFile(folder.resolve("tables"), process.datacenter + " " + process.store.describe()));
    }

    /** Whoever starts {@code serve} with no folder means to have no files. Separate roles may have lost their aggregator. */
    boolean expectsFiles() {
        return aggregator.map(AggregatorOptions::hasFolder).orElse(true);
    }

    private boolean isServe() {
        return worker.isPresent() && aggregator.isPresent();
    }

    String command() {
        if (isServe()) {
            return "serve";
        }
        return worker.isPresent() ? "worker" : proxy.isPresent() ? "proxy" : "aggregator";
    }
}
