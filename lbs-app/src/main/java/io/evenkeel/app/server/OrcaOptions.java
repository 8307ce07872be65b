package io.evenkeel.app.server;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.orca.OrcaSource;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags that say how a worker dials endpoints for their ORCA reports. A service file's own TLS paths are the
 * clients', and a worker never opens them: they would let a service's owner borrow any key on the worker's disk.
 */
public final class OrcaOptions {
    private static final int MAX_REPORT_BYTES = 64 << 10;

    @Option(
            names = "--orca-tls-ca",
            paramLabel = "FILE",
            description = "Who signs the endpoints that are asked for ORCA reports over TLS (PEM). Default: --tls-ca.")
    private @Nullable Path endpoints;

    @Option(
            names = "--orca-max-streams",
            paramLabel = "N",
            description = "The most endpoints to ask for ORCA reports at once. Default: ${DEFAULT-VALUE}.")
    private int maxStreams = OrcaSource.DEFAULT_MAX_STREAMS;

    /** {@code thread} has exactly one. */
    public OrcaSource open(
            Credentials own, CredentialReloader reloader, ScheduledExecutorService thread, MeterRegistry meters) {
        if (maxStreams < 0) {
            throw new InvalidValueException("--orca-max-streams", maxStreams, "0 or more");
        }
        return new OrcaSource(dialer(own, reloader), maxStreams, thread, System::nanoTime, meters);
    }

    /** An endpoint that asks is shown this process's certificate, but never its token, which it could use again. */
    private OrcaSource.EndpointDialer dialer(Credentials own, CredentialReloader reloader) {
        ChannelCredentials tls = new Credentials(
                        true,
                        own.identity(),
                        Optional.ofNullable(endpoints)
                                .map(file -> reloader.trustManager("--orca-tls-ca", file))
                                .or(own::servers),
                        Optional.empty())
                .forGrpc();
        return (endpoint, serverName) -> {
            NettyChannelBuilder channel = NettyChannelBuilder.forAddress(
                    new InetSocketAddress(endpoint.ip(), endpoint.port()),
                    serverName.isPresent() ? tls : InsecureChannelCredentials.create());
            serverName.ifPresent(channel::overrideAuthority);
            return channel.directExecutor()
                    .disableRetry()
                    .maxInboundMessageSize(MAX_REPORT_BYTES)
                    .build();
        };
    }
}
