package io.evenkeel.transport.access;

import com.google.common.collect.Sets;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.secrets.SecretFiles;
import io.evenkeel.transport.process.Lifetime;
import io.grpc.util.AdvancedTlsX509KeyManager;
import io.grpc.util.AdvancedTlsX509TrustManager;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads credentials again every second. It compares what it read and not modification times, so renames and symlink
 * swaps need no special care. A file that has become unusable leaves the last good value in force.
 */
public final class CredentialReloader {
    private static final Logger LOG = LoggerFactory.getLogger(CredentialReloader.class);

    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final List<Runnable> watched = new CopyOnWriteArrayList<>();
    private final Counter failures;

    public CredentialReloader(MeterRegistry meters) {
        failures = meters.counter("evenkeel.credentials.reload.failures");
    }

    /** Trusts the certificate authorities in a file. */
    public TrustManager trustManager(String flag, Path file) {
        return trustManager(flag, file, authorities -> {});
    }

    TrustManager trustManager(String flag, Path file, Consumer<List<X509Certificate>> onLoad) {
        try {
            AdvancedTlsX509TrustManager manager =
                    AdvancedTlsX509TrustManager.newBuilder().build();
            watch(
                    "authorities of " + flag,
                    () -> SecretFiles.certificates(flag, file),
                    onLoad.andThen(all -> trust(manager, all)));
            return manager;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot check certificates", e);
        }
    }

    KeyManager keyManager(Path certificate, Path key) {
        AdvancedTlsX509KeyManager manager = new AdvancedTlsX509KeyManager();
        watch(
                "TLS certificate",
                () -> SecretFiles.certifiedKey("--tls-cert", certificate, "--tls-key", key),
                pair -> manager.updateIdentityCredentials(pair.chain().toArray(X509Certificate[]::new), pair.key()));
        return manager;
    }

    /** Loads at once, and lets that first failure through. */
    <T> Supplier<T> watch(String what, Supplier<T> load, Consumer<T> onLoad) {
        return watchParts(what, complain -> load.get(), onLoad);
    }

    /** For a value that can be loaded in part. {@code load} says what it left out, in lines that quote no secret. */
    <T> Supplier<T> watchParts(String what, Function<Consumer<String>, T> load, Consumer<T> onLoad) {
        Watched<T> value = new Watched<>(what, load, onLoad);
        watched.add(value);
        return value;
    }

    /** Runs after each reading of the files that are watched so far. */
    void afterEach(Runnable task) {
        watched.add(task);
    }

    /** Reloads every second until the lifetime ends. */
    public void start(Lifetime lifetime) {
        lifetime.repeat("reload", PERIOD, this::run);
    }

    void run() {
        watched.forEach(Runnable::run);
    }

    private static void trust(AdvancedTlsX509TrustManager manager, List<X509Certificate> authorities) {
        try {
            manager.updateTrustCredentials(authorities.toArray(X509Certificate[]::new));
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot check certificates", e);
        }
    }

    private final class Watched<T> implements Supplier<T>, Runnable {
        private final String what;
        private final Function<Consumer<String>, T> load;
        private final Consumer<T> onLoad;
        private volatile T current;
        private Set<String> logged = Set.of();

        Watched(String what, Function<Consumer<String>, T> load, Consumer<T> onLoad) {
            this.what = what;
            this.load = load;
            this.onLoad = onLoad;
            Set<String> complaints = new TreeSet<>();
            current = load.apply(complaints::add);
            onLoad.accept(current);
            note(complaints);
        }

        @Override
        public T get() {
            return current;
        }

        @Override
        public void run() {
            Set<String> complaints = new TreeSet<>();
            try {
                T next = load.apply(complaints::add);
                if (!next.equals(current)) {
                    onLoad.accept(next);
                    current = next;
                    LOG.info("Reloaded {}", what);
                }
            } catch (RuntimeException e) {
                // Letting one through would end all reloading. Only our own messages are sure to quote no secret.
                complaints.add("Keeping the last good " + what + ": "
                        + (e instanceof InvalidValueException
                                ? e.getMessage()
                                : e.getClass().getName()));
            }
            note(complaints);
        }

        private void note(Set<String> complaints) {
            if (!complaints.isEmpty()) {
                failures.increment();
            }
            Sets.difference(complaints, logged).forEach(complaint -> LOG.warn("{}", complaint));
            logged = complaints;
        }
    }
}
