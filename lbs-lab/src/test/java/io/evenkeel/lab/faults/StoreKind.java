package io.evenkeel.lab.faults;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.LeaseGrpc;
import io.etcd.jetcd.api.LeaseRevokeRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.evenkeel.db.etcd.EtcdStore;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.Transaction;
import io.evenkeel.db.zookeeper.ZooKeeperStore;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.function.Consumer;

/** The external stores, and what an operator can do to each behind Evenkeel's back. */
enum StoreKind {
    ETCD {
        @Override
        StoreCluster start(int members) {
            return StoreCluster.etcd(members);
        }

        @Override
        Store connect(StoreCluster cluster) {
            return new EtcdStore(StoreAddress.parse("store", cluster.address()), StoreOptions.DEFAULTS);
        }

        @Override
        void revoke(StoreCluster cluster, StoreKey registration) {
            atLeader(cluster, etcd -> {
                for (KeyValue key : read(etcd, registration).getKvsList()) {
                    LeaseGrpc.newBlockingStub(etcd)
                            .leaseRevoke(LeaseRevokeRequest.newBuilder()
                                    .setID(key.getLease())
                                    .build());
                }
            });
        }

        @Override
        void compact(StoreCluster cluster) {
            atLeader(
                    cluster,
                    etcd -> KVGrpc.newBlockingStub(etcd)
                            .compact(CompactionRequest.newBuilder()
                                    .setRevision(read(etcd, StoreKey.clockOf("meta"))
                                            .getHeader()
                                            .getRevision())
                                    .build()));
        }
    },

    ZOOKEEPER {
        @Override
        StoreCluster start(int members) {
            return StoreCluster.zookeeper(members);
        }

        @Override
        Store connect(StoreCluster cluster) {
            return new ZooKeeperStore(StoreAddress.parse("store", cluster.address()), StoreOptions.DEFAULTS);
        }

        /** Only its holder can end a session, but anyone can delete the session's node. */
        @Override
        void revoke(StoreCluster cluster, StoreKey registration) {
            try (Store store = connect(cluster)) {
                store.commit(Transaction.delete(registration.directory(), List.of(registration.name())));
            }
        }

        /** ZooKeeper keeps no history for watches to begin with. */
        @Override
        void compact(StoreCluster cluster) {}
    };

    abstract StoreCluster start(int members);

    abstract Store connect(StoreCluster cluster);

    abstract void revoke(StoreCluster cluster, StoreKey registration);

    /** Discards all history, so that no watch can resume. */
    abstract void compact(StoreCluster cluster);

    private static RangeResponse read(Channel etcd, StoreKey key) {
        return KVGrpc.newBlockingStub(etcd)
                .range(RangeRequest.newBuilder()
                        .setKey(ByteString.copyFromUtf8(StoreAddress.DEFAULT_PREFIX + "/" + key))
                        .build());
    }

    private static void atLeader(StoreCluster cluster, Consumer<Channel> action) {
        ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", cluster.port(cluster.leader()), InsecureChannelCredentials.create())
                .build();
        try {
            action.accept(channel);
        } finally {
            channel.shutdownNow();
        }
    }
}
