package io.evenkeel.app.server;

import io.evenkeel.sources.HealthSource;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.dial.EndpointDialer;
import io.evenkeel.sources.health.HealthCheckSource;
import io.evenkeel.sources.orca.OrcaSource;
import io.evenkeel.sources.scrape.ScrapeSource;
import io.evenkeel.transport.access.Credentials;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import java.net.InetSocketAddress;
import java.util.Optional;
import javax.net.ssl.TrustManager;

/**
 * Wires the sources that call endpoints. An endpoint that asks is shown this process's certificate, but never its token, which
 * it could use again. A service file's own TLS paths are the clients', and a worker never opens them: they would let a service's
 * owner borrow any key on the worker's disk.
 */
final class EndpointCalls {
    private static final int MAX_GRPC_ANSWER_BYTES = 64 << 10;

    private final ProcessContext context;
    private final EndpointCallOptions options;
    private final Optional<TrustManager> trusted;

    EndpointCalls(ProcessContext context, EndpointCallOptions options) {
        this.context = context;
        this.options = options;
        trusted = options.authority()
                .map(file -> context.reloader.trustManager("--endpoint-tls-ca", file))
                .or(context.credentials::servers);
    }

    LoadSource orca() {
        Optional<TrustManager> own =
                options.orcaAuthority().map(file -> context.reloader.trustManager("--orca-tls-ca", file));
        return new OrcaSource(
                dialer(own.or(() -> trusted)),
                options.maxStreams(),
                context.lifetime.scheduler("orca", 1),
                System::nanoTime,
                context.meters);
    }

    LoadSource scrape() {
        return new ScrapeSource(
                client("scrape-io", Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
                options.maxPolled(),
                context.sockets.memory().fleet(),
                context.lifetime.scheduler("scrape", 1),
                System::nanoTime,
                context.meters);
    }

    /** It has threads of its own, so that no large page can make a probe late. */
    HealthSource healthChecks() {
        return new HealthCheckSource(
                client("probe-io", 1),
                dialer(trusted),
                options.maxPolled(),
                context.lifetime.scheduler("probe", 1),
                context.lifetime.scheduler("probe-news", 1),
                context.meters);
    }

    private EndpointClient client(String name, int threads) {
        return context.lifetime.own(new EndpointClient(name, threads, tls -> {
            context.credentials.identity().ifPresent(tls::keyManager);
            trusted.ifPresent(tls::trustManager);
        }));
    }

    private EndpointDialer dialer(Optional<TrustManager> authority) {
        ChannelCredentials tls =
                new Credentials(true, context.credentials.identity(), authority, Optional.empty()).forGrpc();
        return (endpoint, serverName) -> {
            NettyChannelBuilder channel = NettyChannelBuilder.forAddress(
                    new InetSocketAddress(endpoint.ip(), endpoint.port()),
                    serverName.isPresent() ? tls : InsecureChannelCredentials.create());
            serverName.map(name -> name.contains(":") ? "[" + name + "]" : name).ifPresent(channel::overrideAuthority);
            return channel.directExecutor()
                    .disableRetry()
                    .maxInboundMessageSize(MAX_GRPC_ANSWER_BYTES)
                    .build();
        };
    }
}
