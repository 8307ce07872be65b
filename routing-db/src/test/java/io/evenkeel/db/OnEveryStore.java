package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.evenkeel.db.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The contract: each test of a subclass runs on the embedded store, on ZooKeeper and on two releases of etcd. */
@ParameterizedClass
@EnumSource(Backend.class)
@Execution(CONCURRENT)
abstract class OnEveryStore {
    final Rig rig = new Rig();

    @Parameter
    Backend backend;

    /** The store itself, for looking behind the API and for doing damage. */
    Store store;

    /** What {@link #db} and {@link #texts} go through. */
    FaultyStore faults;

    RoutingDb db;
    Folder<String> texts;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        store = rig.own(backend.fresh(folder));
        faults = new FaultyStore(store);
        db = rig.db(faults);
        texts = db.folder("texts", TEXT);
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    RoutingDb anotherProcess() {
        return rig.db(new FaultyStore(store));
    }

    Folder<String> textsOfAnotherProcess() {
        return anotherProcess().folder("texts", TEXT);
    }
}
