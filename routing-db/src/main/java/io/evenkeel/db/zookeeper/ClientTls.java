package io.evenkeel.db.zookeeper;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.store.StoreTls;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Optional;
import java.util.UUID;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.client.ZKClientConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * TLS settings for ZooKeeper's client, which takes a certificate and its key only as one file. We keep that file in the
 * temporary folder, under a password that never leaves this process.
 */
final class ClientTls implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ClientTls.class);

    private final StoreTls tls;
    private final String password = UUID.randomUUID().toString();
    private final Path keyStore =
            Path.of(System.getProperty("java.io.tmpdir"), "evenkeel-" + UUID.randomUUID() + ".p12");

    ClientTls(StoreTls tls) {
        this.tls = tls;
        reload();
    }

    void configure(ZKClientConfig config) {
        config.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
        config.setProperty(ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, ClientCnxnSocketNetty.class.getName());
        tls.ca().ifPresent(ca -> {
            config.setProperty("zookeeper.ssl.trustStore.location", ca.toString());
            config.setProperty("zookeeper.ssl.trustStore.type", "PEM");
        });
        if (tls.key().isPresent()) {
            config.setProperty("zookeeper.ssl.keyStore.location", keyStore.toString());
            config.setProperty("zookeeper.ssl.keyStore.type", "PKCS12");
            config.setProperty("zookeeper.ssl.keyStore.password", password);
        }
    }

    /** Takes up a renewed certificate. The client reads the file whenever it connects. */
    synchronized void reload() {
        Optional<KeyStore> keys = tls.keyStore(password.toCharArray());
        if (keys.isEmpty()) {
            return;
        }
        try {
            Path next = Files.createTempFile("evenkeel-", ".p12");
            try (OutputStream out = Files.newOutputStream(next)) {
                keys.get().store(out, password.toCharArray());
            }
            Files.move(next, keyStore, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | GeneralSecurityException e) {
            throw new InvalidValueException(
                    "java.io.tmpdir", System.getProperty("java.io.tmpdir"), "a folder that can be written");
        }
    }

    @Override
    public synchronized void close() {
        try {
            Files.deleteIfExists(keyStore);
        } catch (IOException e) {
            log.warn("Cannot delete {}: {}", keyStore, e.toString());
        }
    }
}
