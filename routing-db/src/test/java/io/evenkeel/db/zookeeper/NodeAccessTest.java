package io.evenkeel.db.zookeeper;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a ZooKeeper with a port for mutual TLS, and one in clear through which anyone may come. */
class NodeAccessTest {
    private static final StoreKey IDENTITY = new StoreKey("meta", "identity");
    private static final StoreKey TABLE = new StoreKey("folders/tables", "cart");
    private static final Duration PERIOD = Duration.ofMillis(50);

    @TempDir
    static Path folder;

    private static Certificates files;
    private static StoreCluster zookeeper;

    private final String prefix = "/" + UUID.randomUUID();
    private final List<Store> opened = new ArrayList<>();

    @BeforeAll
    static void start() throws IOException {
        files = Certificates.create(folder, "127.0.0.1");
        zookeeper = StoreCluster.zookeeper(files);
    }

    @AfterAll
    static void stop() {
        zookeeper.close();
    }

    @AfterEach
    void close() {
        opened.forEach(Store::close);
    }

    @Test
    void whatACertificateMakesIsClosedToEveryOtherSubject() {
        write(client(Optional.empty()), IDENTITY, TABLE);

        write(client(Optional.empty()), TABLE);
        assertShutOut(anonymous());
        assertShutOut(otherSubject(Optional.empty()));
    }

    @Test
    void openNodesAreClosedOnceNoProcessThatMadeThemIsRegistered() {
        Store earlier = anonymous();
        write(earlier, IDENTITY, TABLE);
        Store.Lease registration = register(earlier, "earlier");
        Store upgraded = client(Optional.empty());
        register(upgraded, "upgraded").close();

        eventually().until(() -> upgraded.warnings().has(StoreWarnings.Kind.OPEN_TO_ALL));
        assertStaysOpen(upgraded, earlier);

        registration.close();
        eventually().untilAsserted(() -> assertShutOut(earlier));
        write(upgraded, TABLE);
        assertThat(upgraded.warnings().all()).isEmpty();
    }

    @Test
    void processesWithSubjectsOfTheirOwnGoOnWorkingAndAreClosedInByOneLogin() throws IOException {
        Store stranger = anonymous();
        write(stranger, IDENTITY, TABLE);
        try (Store.Lease earlier = register(stranger, "earlier")) {
            write(client(Optional.empty()), TABLE);
            write(otherSubject(Optional.empty()), TABLE);
        }
        Store one = opened.get(1);
        eventually().until(() -> one.warnings().has(StoreWarnings.Kind.OPEN_TO_ALL));
        assertStaysOpen(one, opened.get(2));

        Optional<StoreLogin> login =
                Optional.of(new StoreLogin("lb", Files.writeString(folder.resolve("password"), "correct horse")));
        List<Store> withLogin = List.of(client(login), otherSubject(login));

        eventually().untilAsserted(() -> assertShutOut(stranger));
        withLogin.forEach(store -> write(store, TABLE));
    }

    /** For longer than it takes to agree. */
    private static void assertStaysOpen(Store writer, Store other) {
        eventually()
                .during(PERIOD.multipliedBy(30))
                .failFast(() -> {
                    StoreKey fresh = new StoreKey("folders/" + UUID.randomUUID(), "a");
                    write(writer, fresh);
                    write(other, fresh);
                })
                .until(() -> true);
    }

    private static void assertShutOut(Store stranger) {
        for (StoreKey key : List.of(IDENTITY, TABLE, new StoreKey("folders/tables", "new"))) {
            assertThatThrownBy(() -> write(stranger, key)).hasMessageContaining("is denied");
        }
        assertThatThrownBy(() -> stranger.get(List.of(TABLE))).isInstanceOf(StoreUnavailableException.class);
    }

    private static void write(Store store, StoreKey... keys) {
        for (StoreKey key : keys) {
            assertThat(store.commit(Transaction.put(key, copyFromUtf8("value"))))
                    .isPresent();
        }
    }

    private static Store.Lease register(Store store, String name) {
        return store.register(new StoreKey("groups/workers", name), copyFromUtf8(name));
    }

    private static ConditionFactory eventually() {
        return await().dontCatchUncaughtExceptions().pollInSameThread().atMost(Duration.ofSeconds(90));
    }

    /** It makes open nodes, as a process with only a certificate once did. */
    private Store anonymous() {
        return open(zookeeper.address(zookeeper.clearPort(0)), StoreOptions.DEFAULTS);
    }

    private Store client(Optional<StoreLogin> login) {
        return open(files.clientCertificate(), files.clientKey(), login);
    }

    private Store otherSubject(Optional<StoreLogin> login) {
        return open(files.serverCertificate(), files.serverKey(), login);
    }

    private Store open(Path certificate, Path key, Optional<StoreLogin> login) {
        StoreTls tls = new StoreTls(Optional.of(files.ca()), Optional.of(certificate), Optional.of(key));
        return open(zookeeper.address(), new StoreOptions(Optional.of(tls), login, Optional.empty()));
    }

    private Store open(String address, StoreOptions options) {
        Store store =
                new ZooKeeperStore(StoreAddress.parse("store", address + prefix), options, Optional.empty(), PERIOD);
        opened.add(store);
        // On a busy machine, the first TLS handshake outlasts a request.
        eventually()
                .ignoreException(StoreUnavailableException.class)
                .until(() -> store.get(List.of()).isEmpty());
        return store;
    }
}
