package io.evenkeel.app.agent;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.access.Gate;
import io.evenkeel.app.api.ProbeRoutes;
import io.evenkeel.app.http.Router;
import io.evenkeel.app.listen.Binding;
import io.evenkeel.app.listen.HttpListener;
import io.evenkeel.app.listen.Intake;
import io.evenkeel.app.listen.Sockets;
import io.evenkeel.client.report.Sender;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The agent's own HTTP listener. None of its classes is loaded unless it is asked for. */
final class Probes {
    private final PrometheusMeterRegistry page = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    MeterRegistry meters() {
        return page;
    }

    /** Listens until the process ends, and returns where. */
    HostPort listen(Binding binding, Gate gate, List<Ward> wards) {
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
        return new HttpListener(new Sockets(Map.of()), binding, gate, router, Intake.Call::answerHere, Runnable::run)
                .address();
    }

    private static Optional<String> obstacle(List<Ward> wards) {
        return wards.stream().anyMatch(ward -> ward.sender().delivered() > 0)
                ? Optional.empty()
                : Optional.of("no proxy has accepted a report yet; the log says why");
    }
}
