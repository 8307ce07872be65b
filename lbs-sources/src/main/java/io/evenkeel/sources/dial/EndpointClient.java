package io.evenkeel.sources.dial;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLException;
import reactor.netty.http.Http11SslContextSpec;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.AbstractProtocolSslContextSpec;
import reactor.netty.tcp.SslProvider;
import reactor.netty.tcp.TcpClient;

/**
 * Makes HTTP requests and TCP connections to endpoints, on threads of its own. Each has a new connection: one that is kept
 * would tie up a server with few threads, and race with idle timeouts, of which the commonest equals our default interval.
 * The caller bounds the time.
 */
public final class EndpointClient implements AutoCloseable {
    private final LoopResources loops;
    private final Supplier<SslContext> http1;
    private final Supplier<SslContext> http2;

    /** {@code credentials} sets whom to trust, and what to show. No thread starts until it is used. */
    public EndpointClient(String name, int threads, Consumer<SslContextBuilder> credentials) {
        loops = LoopResources.create(name, threads, true);
        http1 = Suppliers.memoize(() -> context(Http11SslContextSpec.forClient(), credentials));
        http2 = Suppliers.memoize(() -> context(Http2SslContextSpec.forClient(), credentials));
    }

    /** Give it a path, and never a URL. */
    public HttpClient http(Destination to) {
        String host = to.serverName()
                .filter(EndpointClient::isName)
                .orElse(to.address().toString());
        HttpClient client = HttpClient.newConnection()
                .runOn(loops)
                .resolver(DefaultAddressResolverGroup.INSTANCE)
                .remoteAddress(() -> socket(to))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .disableRetry(true)
                .headers(
                        headers -> headers.set(HttpHeaderNames.HOST, host).set(HttpHeaderNames.USER_AGENT, "evenkeel"));
        if (to.http2()) {
            client = client.protocol(to.serverName().isPresent() ? HttpProtocol.H2 : HttpProtocol.H2C);
        } else {
            // The server then closes first, and so keeps the closed connection's state in place of the worker.
            client = client.keepAlive(false);
        }
        return to.serverName().isPresent() ? client.secure(spec -> secure(spec, to)) : client;
    }

    public TcpClient tcp(Destination to) {
        TcpClient client = TcpClient.newConnection()
                .runOn(loops)
                .resolver(DefaultAddressResolverGroup.INSTANCE)
                .remoteAddress(() -> socket(to))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
        return to.serverName().isPresent() ? client.secure(spec -> secure(spec, to)) : client;
    }

    public CallQueue queue(Executor thread) {
        return new CallQueue(
                task -> loops.onClient(LoopResources.DEFAULT_NATIVE).execute(task), thread);
    }

    /** Why a call failed, as a clause that quotes nothing of what the endpoint sent. */
    public static String explain(Throwable failure, Duration timeout) {
        Throwable root = Throwables.getRootCause(failure);
        if (root instanceof TimeoutException) {
            return "it did not answer within " + Durations.format(timeout);
        }
        if (isTls(failure)) {
            // After a colon comes a dump of the bytes that were not TLS.
            return "TLS failed: "
                    + InvalidValueException.printable(
                            String.valueOf(root.getMessage()).replaceFirst("(?s): \\p{XDigit}+$", ""));
        }
        return root instanceof ConnectException
                ? "it takes no connection"
                : "it hung up, or does not speak this protocol ("
                        + root.getClass().getSimpleName() + ")";
    }

    public static boolean isTls(Throwable failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(SSLException.class::isInstance);
    }

    @Override
    public void close() {
        loops.dispose();
    }

    private void secure(SslProvider.SslContextSpec spec, Destination to) {
        SslProvider.Builder tls = spec.sslContext((to.http2() ? http2 : http1).get());
        to.serverName().filter(EndpointClient::isName).map(SNIHostName::new).ifPresent(tls::serverNames);
    }

    private static SslContext context(AbstractProtocolSslContextSpec<?> spec, Consumer<SslContextBuilder> credentials) {
        try {
            return spec.configure(credentials.andThen(tls -> tls.endpointIdentificationAlgorithm("HTTPS")))
                    .sslContext();
        } catch (SSLException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }

    private static boolean isName(String serverName) {
        return !InetAddresses.isInetAddress(serverName);
    }

    private static InetSocketAddress socket(Destination to) {
        return new InetSocketAddress(
                InetAddresses.forString(to.address().ip()), to.address().port());
    }
}
