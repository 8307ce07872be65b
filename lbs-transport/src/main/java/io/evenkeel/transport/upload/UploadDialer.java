package io.evenkeel.transport.upload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.listen.BodyHandler;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.time.Duration;
import javax.net.ssl.SNIHostName;
import reactor.netty.Connection;
import reactor.netty.tcp.TcpClient;

/** Begins attempts. Nothing of the client's request is passed on but its target and its token. */
record UploadDialer(Credentials credentials) {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** Returns once the server has asked for the body. */
    UploadAttempt offer(UploadTarget server, BodyHandler.PendingRequest call) throws IOException {
        UploadAttempt attempt = new UploadAttempt(server, connect(server.address()));
        try {
            attempt.offer(request(server, call));
            return attempt;
        } catch (IOException | RuntimeException e) {
            attempt.close();
            throw e;
        }
    }

    private Connection connect(String registered) throws IOException {
        try {
            HostPort address = HostPort.parse("address", registered);
            InetSocketAddress socket = new InetSocketAddress(address.host(), address.port());
            TcpClient client = TcpClient.newConnection().remoteAddress(() -> socket);
            if (credentials.tls()) {
                SslContextBuilder tls = SslContextBuilder.forClient()
                        .sslProvider(SslProvider.JDK)
                        .endpointIdentificationAlgorithm("HTTPS");
                credentials.identity().ifPresent(tls::keyManager);
                credentials.servers().ifPresent(tls::trustManager);
                SslContext context = tls.build();
                client = client.secure(spec -> {
                    var secured = spec.sslContext(context);
                    credentials.nameOf(address).map(SNIHostName::new).ifPresent(secured::serverNames);
                });
            }
            return client.connectNow(CONNECT_TIMEOUT);
        } catch (RuntimeException e) {
            throw new IOException(Throwables.getRootCause(e).getMessage(), e);
        }
    }

    private HttpRequest request(UploadTarget server, BodyHandler.PendingRequest call) {
        HttpRequest request = new DefaultHttpRequest(
                HttpVersion.HTTP_1_1, call.request().method(), call.request().uri());
        HttpHeaders headers = request.headers()
                .set(HttpHeaderNames.HOST, server.address())
                .set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED)
                .set(HttpHeaderNames.EXPECT, HttpHeaderValues.CONTINUE)
                .set(UploadProtocol.SERVER, server.name());
        String token = call.request().requestHeaders().get(HttpHeaderNames.AUTHORIZATION);
        if (token != null) {
            headers.set(HttpHeaderNames.AUTHORIZATION, token);
        } else {
            credentials.authorization().ifPresent(own -> headers.set(HttpHeaderNames.AUTHORIZATION, own));
            headers.set(
                    UploadProtocol.ON_BEHALF_OF, URLEncoder.encode(call.caller().name(), UTF_8));
        }
        return request;
    }
}
