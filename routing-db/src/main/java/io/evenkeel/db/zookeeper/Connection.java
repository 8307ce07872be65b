package io.evenkeel.db.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ZKConfig;
import org.apache.zookeeper.data.ACL;

/** A connection to an ensemble. Curator moves it between members, and replaces its session when that expires. */
final class Connection implements AutoCloseable {
    /** The names of a full directory come in one reply, far above the default of 1 MB. */
    private static final int MAX_REPLY_BYTES = 64 << 20;

    private static final int CLOSE_MILLIS = 1_000;

    private final CuratorFramework curator;
    private final Function<Session, List<ACL>> newNodes;
    private final Optional<ClientTls> tls;

    Connection(
            String members, Optional<ClientTls> tls, Optional<String> digest, Function<Session, List<ACL>> newNodes) {
        this.newNodes = newNodes;
        this.tls = tls;
        ZKClientConfig config = new ZKClientConfig();
        tls.ifPresent(settings -> settings.configure(config));
        config.setProperty(ZKConfig.JUTE_MAXBUFFER, Integer.toString(MAX_REPLY_BYTES));
        // SASL costs a reverse lookup at each connection, so only those who configured it pay.
        if (System.getProperty("java.security.auth.login.config") == null) {
            config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
        }
        // Closing is the only request that is not made asynchronously, so this bounds nothing else.
        config.setProperty(ZKClientConfig.ZOOKEEPER_REQUEST_TIMEOUT, Integer.toString(CLOSE_MILLIS));
        CuratorFrameworkFactory.Builder builder = CuratorFrameworkFactory.builder()
                .connectString(members)
                .zkClientConfig(config)
                .sessionTimeoutMs((int) Store.LEASE.toMillis())
                .connectionTimeoutMs((int) Store.LEASE.toMillis())
                // The members' own idea of their addresses may be of no use from here.
                .ensembleTracker(false)
                .retryPolicy(new RetryNTimes(0, 0));
        digest.ifPresent(secret -> builder.authorization("digest", secret.getBytes(UTF_8)));
        curator = builder.build();
        curator.start();
    }

    /** The present session, once it is connected. */
    Session session() {
        try {
            if (curator.blockUntilConnected((int) Store.TIMEOUT.toMillis(), MILLISECONDS)) {
                return new Session(curator.getZookeeperClient().getZooKeeper(), newNodes);
            }
            tls.ifPresent(ClientTls::reload);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreUnavailableException("interrupted", e);
        } catch (Exception e) {
            throw new StoreUnavailableException("cannot connect: " + e.getMessage(), e);
        }
        throw new StoreUnavailableException(
                "no member accepts a connection; check the addresses, the ensemble's quorum and the TLS settings");
    }

    @Override
    public void close() {
        Loop.despiteInterrupt(curator::close);
    }
}
