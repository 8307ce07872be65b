package io.evenkeel.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.report.Sender;
import io.evenkeel.transport.access.Gate;
import io.evenkeel.transport.http.ProbeRoutes;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.listen.Binding;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.Intake;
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
final class Probes {
    private static final Duration DRAIN = Duration.ofSeconds(1);

    private final PrometheusMeterRegistry page = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private volatile Optional<Open> open = Optional.empty();

    private record Open(Sockets sockets, HttpListener listener) {}

    MeterRegistry meters() {
        return page;
    }

    /** Returns where it listens. On an inherited socket, nothing is accepted until {@link #startAccepting}. */
    HostPort listen(Binding binding, Gate gate, List<Ward> wards, Map<String, FileDescriptor> inherited) {
        for (Ward ward : wards) {
            Tags tags = Tags.of(
                    "service",
                    ward.who().service(),
                    "address",
                    ward.who().address().toString());
            page.more().counter("evenkeel.agent.reports", tags, ward.sender(), Sender::delivered);
            page.more().counter("evenkeel.agent.delivery.failures", tags, ward.sender(), Sender::failures);
            page.more().counter("evenkeel.agent.sample.failures", tags, ward, Ward::failedSamples);
        }
        Router router = new Router(new ProbeRoutes(() -> obstacle(wards), page).all());
        Sockets sockets = new Sockets(inherited);
        HttpListener listener =
                new HttpListener(sockets, binding, gate, router, Intake.Call::answerHere, Runnable::run);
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
            open.orElseThrow().listener.drain(new Listener.Departure(DRAIN, true));
        }
    }

    private static Optional<String> obstacle(List<Ward> wards) {
        return Ward.anyHeard(wards)
                ? Optional.empty()
                : Optional.of("no proxy has accepted a report yet; the log says why");
    }
}
