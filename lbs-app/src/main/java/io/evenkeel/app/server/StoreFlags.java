package io.evenkeel.app.server;

import com.google.common.base.Joiner;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.transport.process.FlagConverter;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The flags that lead to an external routing DB. */
public final class StoreFlags {
    private static final Logger LOG = LoggerFactory.getLogger(StoreFlags.class);

    @Option(
            names = "--store",
            paramLabel = "URL",
            converter = AddressConverter.class,
            description = "The routing DB: etcd://HOST:PORT[,...][/PREFIX] or zk://HOST:PORT[,...][/PREFIX].")
    private @Nullable StoreAddress address;

    @Option(names = "--store-tls", description = "Use TLS to the store even without --store-ca or --store-cert.")
    private boolean tls;

    @Option(names = "--store-ca", paramLabel = "FILE", description = "Who signs the store's certificates (PEM).")
    private @Nullable Path ca;

    @Option(names = "--store-cert", paramLabel = "FILE", description = "The certificate to show to the store (PEM).")
    private @Nullable Path certificate;

    @Option(names = "--store-key", paramLabel = "FILE", description = "The key of --store-cert (PEM).")
    private @Nullable Path key;

    @Option(names = "--store-user", paramLabel = "NAME", description = "The etcd user, or ZooKeeper digest identity.")
    private @Nullable String user;

    @Option(names = "--store-password-file", paramLabel = "FILE", description = "The password of --store-user.")
    private @Nullable Path password;

    public boolean isGiven() {
        return address != null;
    }

    /** Empty without {@code --store}. Does not wait for the store to answer. */
    public Optional<RoutingDb> open(Optional<Duration> compactAfter, MeterRegistry meters) {
        if (compactAfter.isPresent() && (address == null || address.kind() != StoreAddress.Kind.ETCD)) {
            LOG.warn(
                    "--store-compact-after does nothing here: only etcd keeps history. ZooKeeper's logs are purged by its server");
        }
        return Optional.ofNullable(address)
                .map(store -> RoutingDb.open(store, new StoreOptions(tls(), login(), compactAfter), meters));
    }

    /**
     * Differs whenever a flag does. A worker whose new flags are wrong must stay unready, and so stop a rollout, rather than
     * take the store for down.
     */
    String describe() {
        return Joiner.on(' ').useForNull("-").join(address, tls, ca, certificate, key, user, password);
    }

    private Optional<StoreTls> tls() {
        return tls || ca != null || certificate != null || key != null
                ? Optional.of(new StoreTls(
                        Optional.ofNullable(ca), Optional.ofNullable(certificate), Optional.ofNullable(key)))
                : Optional.empty();
    }

    private Optional<StoreLogin> login() {
        if (user != null && password != null) {
            return Optional.of(new StoreLogin(user, password));
        }
        if (user != null) {
            throw new InvalidValueException("--store-user", user, "--store-password-file beside it");
        }
        if (password != null) {
            throw new InvalidValueException("--store-password-file", password, "--store-user beside it");
        }
        return Optional.empty();
    }

    static final class AddressConverter extends FlagConverter<StoreAddress> {
        AddressConverter() {
            super(StoreAddress::parse);
        }
    }
}
