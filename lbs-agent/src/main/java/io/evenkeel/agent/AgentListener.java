package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.report.ReportSender;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.http.ProbeRoutes;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.BodyHandler;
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

    private final PrometheusMeterRegistry page = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private volatile Optional<Open> open = Optional.empty();

    private record Open(Sockets sockets, HttpListener listener) {}

    MeterRegistry meters() {
        return page;
    }

    /** Returns where it listens. On an inherited socket, nothing is accepted until {@link #startAccepting}. */
    HostPort listen(ListenAddress binding, AccessControl accessControl, List<MonitoredEndpoint> endpoints, Map<String, FileDescriptor> inherited) {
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
        Router router = new Router(new ProbeRoutes(() -> obstacle(endpoints), page).all());
        Sockets sockets = new Sockets(inherited);
        HttpListener listener =
                new HttpListener(sockets, binding, accessControl, router, BodyHandler.Call::answerHere, Runnable::run);
        open = Optional.of(new Open(sockets, listener));
        return listener.address();
    }

    void startAccepting() {
        open.orElseThrow().sockets.startAccepting();
    }

    Map<String, FileDescriptor> descriptors() {
        return open.orElseThrow().sockets.descriptors();
    }

    /** Leaves the socket to a successor, and finishes the requests under way. */
    void leave() throws InterruptedException {
        try (Sockets sockets = open.orElseThrow().sockets) {
            sockets.stopAccepting();
            open.orElseThrow().listener.drain(new Listener.Drain(DRAIN, true));
        }
    }

    private static Optional<String> obstacle(List<MonitoredEndpoint> endpoints) {
        return MonitoredEndpoint.anyDelivered(endpoints)
                ? Optional.empty()
                : Optional.of("no proxy has accepted a report yet; the log says why");
    }
}
