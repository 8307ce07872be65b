package io.evenkeel.transport.access;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.security.GeneralSecurityException;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * What a process shows of itself, and whom it trusts when it dials. Each part follows its file.
 *
 * @param servers empty for the JVM's own authorities
 * @param serverName what to expect in a certificate in place of an IP address, which a pod's cannot hold
 */
public record Credentials(
        boolean tls,
        Optional<KeyManager> identity,
        Optional<TrustManager> servers,
        Optional<Supplier<String>> token,
        Optional<String> serverName) {
    public static final Credentials NONE = new Credentials(false, Optional.empty(), Optional.empty(), Optional.empty());

    public Credentials(
            boolean tls,
            Optional<KeyManager> identity,
            Optional<TrustManager> servers,
            Optional<Supplier<String>> token) {
        this(tls, identity, servers, token, Optional.empty());
    }

    public Credentials expecting(Optional<String> name) {
        return new Credentials(tls, identity, servers, token, name);
    }

    /** The name that this server must prove, where that is not its host. */
    public Optional<String> nameOf(HostPort server) {
        return serverName.filter(name -> tls && InetAddresses.isInetAddress(server.host()));
    }

    /** The value of an Authorization header. */
    public Optional<String> authorization() {
        return token.map(secret -> "Bearer " + secret.get());
    }

    public ChannelCredentials forGrpc() {
        if (!tls) {
            return InsecureChannelCredentials.create();
        }
        TlsChannelCredentials.Builder credentials = TlsChannelCredentials.newBuilder();
        identity.ifPresent(credentials::keyManager);
        servers.ifPresent(credentials::trustManager);
        return credentials.build();
    }

    public SSLContext forHttps() {
        return sslContext(identity, servers);
    }

    static SSLContext sslContext(Optional<KeyManager> identity, Optional<TrustManager> peers) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    identity.map(manager -> new KeyManager[] {manager}).orElse(null),
                    peers.map(manager -> new TrustManager[] {manager}).orElse(null),
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }
}
