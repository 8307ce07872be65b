package io.evenkeel.transport.access;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Callers' certificates. TLS checks one only in a full handshake, and a connection may stand for months. So each is checked
 * again here, against the clock and the authorities as they are now.
 */
final class ClientCertificates {
    private static final int MAX_REMEMBERED = 200_000;

    private final TrustManager forHandshakes;
    private final InstantSource clock;
    private final Set<Channel> connections = ConcurrentHashMap.newKeySet();

    /** Until when each chain is good. It is replaced with the authorities. */
    private volatile LoadingCache<List<X509Certificate>, Instant> goodUntil =
            CacheBuilder.newBuilder().build(CacheLoader.from(chain -> Instant.MIN));

    ClientCertificates(Path authorities, CredentialReloader reloader, InstantSource clock) {
        this.clock = clock;
        forHandshakes = reloader.trustManager("--tls-client-ca", authorities, this::trust);
        reloader.afterEach(this::closeUntrusted);
    }

    TrustManager forHandshakes() {
        return forHandshakes;
    }

    /** The caller's own certificate, if it has shown one. Throws if that is no longer good. */
    Optional<X509Certificate> of(@Nullable SSLSession session) {
        List<X509Certificate> chain = chain(session);
        if (!isGood(chain)) {
            throw AccessDeniedException.unknown(
                    "the client certificate has expired, or its authority has left this server's --tls-client-ca");
        }
        return chain.stream().findFirst();
    }

    boolean hasLapsed(SSLSession session) {
        return !isGood(chain(session));
    }

    void follow(Channel connection) {
        connections.add(connection);
        var unused = connection.closeFuture().addListener(closed -> connections.remove(connection));
    }

    /** Refusing its requests would not do: a caller shows its renewed certificate only on a new connection. */
    private void closeUntrusted() {
        for (Channel connection : connections) {
            ChannelHandlerContext place = connection.pipeline().context(SslHandler.class);
            if (place != null
                    && place.handler() instanceof SslHandler tls
                    && tls.handshakeFuture().isSuccess()
                    && hasLapsed(tls.engine().getSession())) {
                // From below gRPC, which would wait for the streams to end.
                var unused = place.close();
            }
        }
    }

    private boolean isGood(List<X509Certificate> chain) {
        return chain.isEmpty() || clock.instant().isBefore(goodUntil.getUnchecked(chain));
    }

    private static List<X509Certificate> chain(@Nullable SSLSession session) {
        try {
            return session == null
                    ? List.of()
                    : Arrays.stream(session.getPeerCertificates())
                            .map(X509Certificate.class::cast)
                            .toList();
        } catch (SSLPeerUnverifiedException e) {
            return List.of();
        }
    }

    private void trust(List<X509Certificate> authorities) {
        try {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (X509Certificate authority : authorities) {
                trusted.setCertificateEntry("ca-" + trusted.size(), authority);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(trusted);
            X509TrustManager manager = (X509TrustManager) factory.getTrustManagers()[0];
            goodUntil = CacheBuilder.newBuilder()
                    .maximumSize(MAX_REMEMBERED)
                    .expireAfterAccess(Duration.ofMinutes(1))
                    .build(CacheLoader.from(chain -> verify(manager, chain)));
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot check certificates", e);
        }
    }

    private static Instant verify(X509TrustManager manager, List<X509Certificate> chain) {
        try {
            manager.checkClientTrusted(
                    chain.toArray(X509Certificate[]::new),
                    chain.get(0).getPublicKey().getAlgorithm());
            return chain.get(0).getNotAfter().toInstant();
        } catch (CertificateException e) {
            return Instant.MIN;
        }
    }
}
