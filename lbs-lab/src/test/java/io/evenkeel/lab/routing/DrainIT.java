package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class DrainIT {
    private static final List<ClientKind> KINDS = List.of(ClientKind.ENVOY, ClientKind.JAVA, ClientKind.LIBRARY);

    @Test
    void anOperatorsDrainSurvivesARestartAndEndsInSlowStart(Lab lab) {
        Server serve = Server.start(lab, "serve");
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish("interval: 100ms\nslow_start: 1d", 1, 1);
        Backend drained = service.backends().get(0);
        List<Client> clients = start(lab, serve, service);
        List<Traffic> traffic = clients.stream()
                .map(client -> Traffic.start(lab, client, service.name(), Duration.ofMillis(20)))
                .toList();
        clients.forEach(client -> client.awaitReaching(service.name(), service.backends()));

        assertThat(command(serve, "drain", service.name(), drained.address()).status())
                .isZero();
        clients.forEach(client -> awaitAvoiding(client, service.name(), drained));
        long calls = drained.calls();

        serve.restart();
        // The edit shows that the new process has published a table of its own, and that clients have taken it.
        Backend added = Backend.start(lab, GRPC, Ports.free());
        FixedService grown = new FixedService(
                serve, service.name(), List.of(drained, service.backends().get(1), added));
        serve.configure(service.name(), file(grown, "0s"));
        clients.forEach(client -> grown.awaitShares(client, 0, 1, 1));
        assertThat(drained.calls()).isEqualTo(calls);

        serve.configure(service.name(), file(grown, "1d"));
        Lab.await("the file")
                .until(() -> Http.get(serve.http(), "/v1/config/" + service.name())
                        .body()
                        .matches("(?s).*\"(1d|24h)\".*"));
        assertThat(command(serve, "undrain", service.name(), drained.address()).status())
                .isZero();
        for (Client client : clients) {
            assertThat(client.awaitReaching(service.name(), List.of(drained)).failures())
                    .isEmpty();
            // Slow start withholds 14.5% of the three.
            grown.awaitShares(client, 565, 1000, 1000);
        }

        serve.configure(service.name(), file(grown, "1s"));
        clients.forEach(client -> grown.awaitShares(client, 1, 1, 1));
        traffic.forEach(flow -> assertThat(flow.stop().failures()).isEmpty());
    }

    @Test
    void theLastEndpointNeedsForce(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 1);
        service.publish(1);
        String last = service.backends().get(0).address();
        Client client = ClientKind.ENVOY.start(lab, serve.xds(), "--services=" + service.name());

        Product.Outcome refused = command(serve, "drain", service.name(), last);
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("last endpoint", "--force").hasLineCount(1);
        assertThat(client.send(service.name(), 20).failures()).isEmpty();

        assertThat(command(serve, "drain", service.name(), last, "--force").status())
                .isZero();
        Lab.await("calls to fail").until(() -> client.call(service.name()) instanceof Answer.Failed);

        assertThat(command(serve, "undrain", service.name(), last).status()).isZero();
        client.awaitReaching(service.name(), service.backends());
    }

    @Test
    void aReportTakesItsEndpointOutWithoutWaitingForARoundAndBringsItBackSlowly(Lab lab, Server serve) {
        FixedService service = new FixedService(serve, "self-draining", Backend.fleet(lab, GRPC, 2));
        serve.configure(service.name(), "interval: 1h\nexpire_after: 1d");
        Lab.await("the file")
                .until(() -> Http.get(serve.http(), "/v1/config/" + service.name())
                        .body()
                        .contains("1h"));
        Backend leaving = service.backends().get(0);
        serve.report(service.backends().stream()
                .map(backend -> report(service, backend, false))
                .toList());
        Lab.await("the fleet").until(() -> serve.weights(service.name()).size() == 2);
        List<Client> clients = start(lab, serve, service);
        clients.forEach(client -> service.awaitShares(client, 1, 1));

        serve.report(List.of(report(service, leaving, true)));
        clients.forEach(client -> awaitAvoiding(client, service.name(), leaving));

        serve.report(List.of(report(service, leaving, false)));
        // Slow start withholds 14.5% of the two.
        clients.forEach(client -> service.awaitShares(client, 71, 100));
    }

    private static List<Client> start(Lab lab, Server serve, FixedService service) {
        return KINDS.stream()
                .map(kind -> kind == ClientKind.ENVOY
                        ? kind.start(lab, serve.xds(), "--services=" + service.name())
                        : kind.start(lab, serve.xds()))
                .toList();
    }

    private static String file(FixedService service, String slowStart) {
        return "strategy: round_robin\ninterval: 100ms\nslow_start: %s\nendpoints: %s"
                .formatted(
                        slowStart,
                        service.backends().stream().map(Backend::address).toList());
    }

    private static Map<String, Object> report(FixedService service, Backend backend, boolean draining) {
        return Map.of("service", service.name(), "address", backend.address(), "draining", draining);
    }

    private static void awaitAvoiding(Client client, String service, Backend backend) {
        Tally all = new Tally();
        Lab.await(backend.address() + " to be left alone").until(() -> {
            Tally latest = client.send(service, 100);
            all.add(latest);
            return latest.served(backend) == 0;
        });
        assertThat(all.failures()).isEmpty();
    }

    private static Product.Outcome command(Server serve, String... arguments) {
        return Product.runHere(Stream.concat(Stream.of(arguments), Stream.of("--http=" + serve.http()))
                .toArray(String[]::new));
    }
}
