package io.evenkeel.transport.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.testkit.Authority;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClientCertificatesTest {
    private Instant now = Instant.now();

    @Test
    void aConnectionIsClosedWhenItsCertificateExpires(@TempDir Path folder) throws IOException {
        Path certificate = folder.resolve("both.pem");
        Path key = folder.resolve("both.key");
        Authority authority = new Authority(folder.resolve("ca.pem"));
        authority.issue("both", certificate, key);
        CredentialReloader reloader = new CredentialReloader(new SimpleMeterRegistry());
        ClientCertificates certificates = new ClientCertificates(authority.file(), reloader, () -> now);
        SslHandler tls = handler(
                SslContextBuilder.forServer(certificate.toFile(), key.toFile()).clientAuth(ClientAuth.REQUIRE),
                authority);
        EmbeddedChannel server = new EmbeddedChannel(tls);
        EmbeddedChannel client = new EmbeddedChannel(handler(
                SslContextBuilder.forClient()
                        .endpointIdentificationAlgorithm(null)
                        .keyManager(certificate.toFile(), key.toFile()),
                authority));
        certificates.follow(server);
        while (!client.outboundMessages().isEmpty()
                || !server.outboundMessages().isEmpty()) {
            relay(client, server);
            relay(server, client);
        }

        // The authority's certificates last a day.
        now = now.plus(Duration.ofHours(23));
        reloader.run();
        assertThat(certificates.of(tls.engine().getSession())).isPresent();
        assertThat(server.isOpen()).isTrue();

        now = now.plus(Duration.ofHours(2));
        assertThatThrownBy(() -> certificates.of(tls.engine().getSession())).hasMessageContaining("expired");
        reloader.run();
        assertThat(server.isOpen()).isFalse();
    }

    private static SslHandler handler(SslContextBuilder side, Authority trusted) throws IOException {
        return side.sslProvider(SslProvider.JDK)
                .trustManager(trusted.file().toFile())
                .build()
                .newHandler(ByteBufAllocator.DEFAULT);
    }

    private static void relay(EmbeddedChannel from, EmbeddedChannel to) {
        for (Object bytes = from.readOutbound(); bytes != null; bytes = from.readOutbound()) {
            to.writeInbound(bytes);
        }
    }
}
