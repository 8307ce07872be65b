package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.report.ReportSender;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.http.ProbeRoutes;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.listen.BodyHandler;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.listen.Sockets;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.channel.unix.FileDescriptor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The agent's own HTTP listener. None of its classes is loaded unless it is asked for. */
final class AgentListener {
    private static final Duration DRAIN = Duration.ofSeconds(1);

    private final HostPort address;
    private final AgentOptions options;
    private final PrometheusMeterRegistry page = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private volatile Optional<Open> open = Optional.empty();

    private record Open(Sockets sockets, HttpListener listener) {}

    AgentListener(HostPort address, AgentOptions options) {
        this.address = address;
        this.options = options;
    }

    MeterRegistry meters() {
        return page;
    }

    /** Returns where it listens. On an inherited socket, nothing is accepted until the takeover. */
    HostPort listen(
            Credentials own,
            CredentialReloader reloader,
            List<MonitoredEndpoint> endpoints,
            Map<String, FileDescriptor> inherited) {
        // An agent may dial with TLS and have no certificate to listen with.
        AccessControl accessControl = options.access.load(
                new Credentials(own.identity().isPresent(), own.identity(), own.servers(), own.token()),
                reloader,
                page);
        ListenAddress listenAddress = ListenAddress.of("--http", address, accessControl, options.insecure);
        for (MonitoredEndpoint endpoint : endpoints) {
            Tags tags = Tags.of(
                    "service",
                    endpoint.identity().service(),
                    "address",
                    endpoint.identity().address().toString());
            page.more().counter("evenkeel.agent.reports", tags, endpoint.sender(), ReportSender::delivered);
            page.more().counter("evenkeel.agent.delivery.failures", tags, endpoint.sender(), ReportSender::failures);
            page.more().counter("evenkeel.agent.sample.failures", tags, endpoint, MonitoredEndpoint::failedSamples);
        }
        Router router = new Router(new ProbeRoutes(() -> unreadyReason(endpoints), page).all());
        Sockets sockets = new Sockets(inherited);
        HttpListener listener = new HttpListener(
                sockets, listenAddress, accessControl, router, BodyHandler.PendingRequest::answerHere, Runnable::run);
        open = Optional.of(new Open(sockets, listener));
        return listener.address();
    }

    Sockets sockets() {
        return open.orElseThrow().sockets;
    }

    /** Finishes the requests under way, once a successor serves the socket. */
    void drain() throws InterruptedException {
        open.orElseThrow().listener.drain(new Listener.Drain(DRAIN, true));
    }

    private static Optional<String> unreadyReason(List<MonitoredEndpoint> endpoints) {
        return MonitoredEndpoint.anyDelivered(endpoints)
                ? Optional.empty()
                : Optional.of("no proxy has accepted a report yet; the log says why");
    }
}
