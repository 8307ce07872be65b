package io.evenkeel.db;

import io.evenkeel.db.etcd.EtcdStore;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.db.zookeeper.ZooKeeperStore;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;

/** The stores that must all behave alike. */
@SuppressWarnings("ImmutableEnumChecker") // The shared server starts at its first use.
enum Backend {
    EMBEDDED,
    ZOOKEEPER,
    ETCD,
    LATEST_ETCD;

    private StoreCluster shared;

    /** Servers for a test that breaks them. */
    StoreCluster cluster(int members, String... flags) {
        return switch (this) {
            case ETCD -> StoreCluster.etcd(members, flags);
            case LATEST_ETCD -> StoreCluster.latestEtcd(members, flags);
            case EMBEDDED, ZOOKEEPER -> StoreCluster.zookeeper(members, flags);
        };
    }

    /** One server for all the tests that do not. It ends with the JVM. */
    synchronized StoreCluster shared() {
        if (shared == null) {
            shared = cluster(1);
        }
        return shared;
    }

    /** An empty store. */
    Store fresh(Path folder) throws IOException {
        return this == EMBEDDED
                ? new ZooKeeperStore(EmbeddedZooKeeper.start(folder))
                : connect(shared().address() + "/test/" + UUID.randomUUID());
    }

    Store connect(String address) {
        StoreAddress parsed = StoreAddress.parse("store", address);
        return parsed.kind() == StoreAddress.Kind.ETCD
                ? new EtcdStore(parsed, StoreOptions.DEFAULTS)
                : new ZooKeeperStore(parsed, StoreOptions.DEFAULTS);
    }
}
