package io.evenkeel.db.zookeeper;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.Transaction;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.zookeeper.CreateMode;

/** The store on ZooKeeper 3.6 or later. A key is a node, a revision is a zxid, and a lease is a session. */
public final class ZooKeeperStore implements Store {
    private final StoreAddress address;
    private final Optional<ClientTls> tls;
    private final Optional<String> digest;
    private final Connection connection;
    private final Optional<EmbeddedZooKeeper> server;

    public ZooKeeperStore(StoreAddress address, StoreOptions options) {
        this(address, options, Optional.empty());
    }

    /** The store on an embedded server, which is closed with it. */
    public ZooKeeperStore(EmbeddedZooKeeper server) {
        this(server.address(), server.options(), Optional.of(server));
    }

    private ZooKeeperStore(StoreAddress address, StoreOptions options, Optional<EmbeddedZooKeeper> server) {
        this.server = server;
        this.address = address;
        this.digest = options.login().map(login -> login.user() + ":" + login.readPassword());
        this.tls = options.tls().map(ClientTls::new);
        this.connection = new Connection(address.memberList(), tls, digest);
    }

    @Override
    public Map<StoreKey, Entry> get(Collection<StoreKey> keys) {
        Map<String, StoreKey> byPath = new HashMap<>();
        keys.forEach(key -> byPath.put(address.prefix() + "/" + key, key));
        Session session = connection.session();
        session.sync();
        Map<StoreKey, Entry> found = new HashMap<>();
        session.read(byPath.keySet()).forEach((path, entry) -> found.put(byPath.get(path), entry));
        return found;
    }

    @Override
    public List<String> names(String directory) {
        ZooKeeperDirectory node = directory(directory);
        node.session().sync();
        return node.names();
    }

    @Override
    public Delta list(String directory) {
        return directory(directory).whole();
    }

    @Override
    public OptionalLong commit(Transaction transaction) {
        return new Commit(connection.session(), address.prefix(), transaction, CreateMode.PERSISTENT).run();
    }

    @Override
    public Feed watch(String directory) {
        return new ZooKeeperFeed(directory(directory));
    }

    /** Each lease has a session of its own, so that a key which we failed to remove cannot live on with ours. */
    @Override
    public Lease register(StoreKey key, ByteString value) {
        Connection own = new Connection(address.memberList(), tls, digest);
        try {
            Session session = own.session();
            Commit commit = new Commit(session, address.prefix(), Transaction.put(key, value), CreateMode.EPHEMERAL);
            return new SessionLease(own, session, commit.run().orElseThrow());
        } catch (RuntimeException e) {
            own.close();
            throw e;
        }
    }

    /** ZooKeeper tells a client its zxid only in answer to a write, so this is one. */
    @Override
    public long revision() {
        return commit(new Transaction("meta", List.of(), Map.of(), Set.of())).orElseThrow();
    }

    @Override
    public void close() {
        connection.close();
        tls.ifPresent(ClientTls::close);
        server.ifPresent(EmbeddedZooKeeper::close);
    }

    private ZooKeeperDirectory directory(String directory) {
        return new ZooKeeperDirectory(connection.session(), address.prefix() + "/" + directory);
    }

    private record SessionLease(Connection connection, Session session, long revision) implements Lease {
        @Override
        public boolean renew() {
            if (!session.isAlive()) {
                return false;
            }
            session.sync();
            return true;
        }

        @Override
        public void close() {
            connection.close();
        }
    }
}
