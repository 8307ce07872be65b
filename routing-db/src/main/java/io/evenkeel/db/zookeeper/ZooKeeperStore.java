package io.evenkeel.db.zookeeper;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;

/** The store on ZooKeeper 3.6 or later. A key is a node, a revision is a zxid, and a lease is a session. */
public final class ZooKeeperStore implements Store {
    private final StoreAddress address;
    private final Optional<ClientTls> tls;
    private final Optional<String> digest;
    private final Function<Session, List<ACL>> newNodes;
    private final Connection connection;
    private final Optional<EmbeddedZooKeeper> server;
    private final StoreWarnings warnings = new StoreWarnings();
    private final Optional<Loop> closer;

    public ZooKeeperStore(StoreAddress address, StoreOptions options) {
        this(address, options, Optional.empty(), NodeAccess.PERIOD);
    }

    /** The store on an embedded server, which is closed with it. */
    public ZooKeeperStore(EmbeddedZooKeeper server) {
        this(server.address(), server.options(), Optional.of(server), NodeAccess.PERIOD);
    }

    ZooKeeperStore(StoreAddress address, StoreOptions options, Optional<EmbeddedZooKeeper> server, Duration aclPeriod) {
        this.server = server;
        this.address = address;
        this.digest = options.login().map(login -> login.user() + ":" + login.readPassword());
        this.tls = options.tls().map(ClientTls::new);
        Optional<NodeAccess> access = digest.map(secret -> "digest")
                .or(() -> options.tls().flatMap(StoreTls::certificate).map(certificate -> "x509"))
                .map(scheme -> new NodeAccess(address.prefix(), scheme, warnings));
        this.newNodes = session -> access.map(rule -> rule.forNewNode(session)).orElse(ZooDefs.Ids.OPEN_ACL_UNSAFE);
        Connection shared = new Connection(address.memberList(), tls, digest, newNodes);
        this.connection = shared;
        this.closer = access.map(rule -> new Loop("zookeeper-acls", () -> {
            Thread.sleep(aclPeriod.toMillis());
            rule.review(shared::session);
        }));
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
        Connection own = new Connection(address.memberList(), tls, digest, newNodes);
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
    public StoreWarnings warnings() {
        return warnings;
    }

    @Override
    public Optional<String> diagnosis() {
        return server.flatMap(EmbeddedZooKeeper::problem);
    }

    @Override
    public void close() {
        closer.ifPresent(Loop::close);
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
