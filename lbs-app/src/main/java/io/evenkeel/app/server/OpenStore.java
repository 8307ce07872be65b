package io.evenkeel.app.server;

import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.DataFolderException;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.takeover.EmbeddedStore;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The routing DB that a process's flags name, and its place if it is embedded. */
record OpenStore(RoutingDb db, Optional<EmbeddedStore> embedded) {
    /** {@code predecessors} is joined if it is in the folder of {@code --data}. */
    static OpenStore open(Roles roles, Optional<EmbeddedStore> predecessors, MeterRegistry meters) {
        Optional<RoutingDb> external =
                roles.process().store.open(Optional.ofNullable(roles.process().compactAfter), meters);
        if (external.isPresent()) {
            return new OpenStore(external.get(), Optional.empty());
        }
        Path data = roles.data().orElseThrow();
        try {
            EmbeddedZooKeeper server =
                    predecessors.filter(place -> isSame(place.folder(), data)).isPresent()
                            ? EmbeddedZooKeeper.succeed(new EmbeddedZooKeeper.Place(
                                    predecessors.get().folder(),
                                    predecessors.get().port()))
                            : EmbeddedZooKeeper.start(data);
            return new OpenStore(
                    RoutingDb.embedded(server, meters),
                    Optional.of(new EmbeddedStore(
                            server.place().folder(), server.place().port())));
        } catch (DataFolderException e) {
            throw new Failure(String.valueOf(e.getMessage()), e);
        }
    }

    private static boolean isSame(Path folder, Path other) {
        try {
            return Files.isSameFile(folder, other);
        } catch (IOException e) {
            return false;
        }
    }
}
