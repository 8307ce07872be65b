package io.evenkeel.transport.http3;

import com.google.common.base.Suppliers;
import io.evenkeel.transport.access.AccessControl;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicSslContext;
import io.netty.handler.codec.quic.QuicSslContextBuilder;
import io.netty.handler.codec.quic.QuicSslEngine;
import io.netty.handler.ssl.ClientAuth;
import java.time.Duration;
import java.util.function.Supplier;

/** The TLS of QUIC connections. It shows and asks for the same certificates as TLS over TCP, and follows their files. */
final class QuicTls {
    /**
     * A context fixes the authorities that it names to callers, and a caller that resumes one of its sessions shows the
     * certificate that it had then. So where callers show certificates, each context serves only this long.
     */
    private static final Duration CONTEXT_LIFETIME = Duration.ofSeconds(1);

    private final Supplier<QuicSslContext> context;

    QuicTls(AccessControl access) {
        QuicSslContextBuilder builder = QuicSslContextBuilder.forServer(
                        access.identity().orElseThrow(), null)
                .applicationProtocols("h3")
                // Whoever has seen a 0-RTT request can replay it.
                .earlyData(false);
        // As over TCP, a handshake without a certificate succeeds, because probes have none.
        access.clientAuthorities()
                .ifPresent(authorities -> builder.trustManager(authorities).clientAuth(ClientAuth.OPTIONAL));
        context = access.clientAuthorities().isPresent()
                ? Suppliers.memoizeWithExpiration(builder::build, CONTEXT_LIFETIME)
                : Suppliers.ofInstance(builder.build());
    }

    QuicSslEngine newEngine(QuicChannel connection) {
        return context.get().newEngine(connection.alloc());
    }
}
