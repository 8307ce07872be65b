package io.evenkeel.lab.takeover;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.report.Reporter;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.testkit.StoreCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The two procedures of docs/operate/releases.md, one after the other, under traffic. */
@ExtendWith(LabExtension.class)
class ReleaseIT {
    private static final String SERVICE = "checkout";
    private static final List<String> ROLES = List.of("worker", "worker", "proxy", "aggregator");

    @Test
    void everyRoleAndThenEveryBackendRestartsWithNoFailedCallAndNoLostReport(Lab lab) {
        StoreCluster store = StoreCluster.etcd(1);
        lab.own(store::close);
        List<Server> roles =
                ROLES.stream().map(role -> launch(lab, store, role)).toList();
        roles.forEach(Server::awaitReady);
        Server proxy = roles.get(2);
        Server aggregator = roles.get(3);
        Loads.configure(aggregator);
        aggregator.configure(SERVICE, "interval: 500ms\nslow_start: 2s\nexpire_after: 1h");
        Lab.await("the file")
                .until(() -> Http.get(proxy.http(), "/v1/config/" + SERVICE).statusCode() == 200);

        List<Backend> backends = Backend.fleet(lab, GRPC, 3);
        backends.forEach(backend -> report(lab, proxy, backend));
        Lab.await("the fleet").until(() -> proxy.weights(SERVICE).size() == backends.size());
        List<Client> clients = List.of(
                ClientKind.ENVOY.start(lab, roles.get(0).xds(), "--services=" + SERVICE),
                ClientKind.JAVA.start(lab, roles.get(1).xds()));
        clients.forEach(client -> client.awaitReaching(SERVICE, backends));
        List<Traffic> traffic = clients.stream()
                .map(client -> Traffic.start(lab, client, SERVICE, Duration.ofMillis(10)))
                .toList();

        List<ReportLoad> loads = Loads.start(lab, proxy, Duration.ofMillis(100));
        for (Server role : roles) {
            role.handOver();
            assertThat(role.program().log()).doesNotContain("ERROR", "Exception");
        }
        Loads.assertNothingLost(loads);

        // Only connected clients are waited for.
        Lab.await("both clients to be back")
                .until(() -> Http.json(Http.get(proxy.http(), "/v1/clients?service=" + SERVICE)
                                        .body())
                                .path("total")
                                .asInt()
                        == clients.size());
        for (Backend old : backends) {
            assertThat(command(proxy, "drain", old, "--wait").out()).contains("all 2 clients have acknowledged");
            old.close();
            Backend fresh = Backend.start(lab, GRPC, HostPort.parse("address", old.address()));
            clients.forEach(
                    client -> assertThat(client.send(SERVICE, 30).served(fresh)).isZero());
            assertThat(command(proxy, "undrain", fresh).status()).isZero();
            clients.forEach(client -> assertThat(
                            client.awaitReaching(SERVICE, List.of(fresh)).failures())
                    .isEmpty());
        }

        for (Traffic flow : traffic) {
            assertThat(flow.stop().failures()).isEmpty();
            assertThat(flow.tally().served()).isPositive();
        }
    }

    @Test
    void drainFailsAndNamesTheClientThatDoesNotAcknowledge(Lab lab, Server serve) {
        FixedService service = new FixedService(serve, SERVICE, Backend.fleet(lab, GRPC, 2));
        service.publish(1, 1);
        Envoy envoy = Envoy.start(lab, serve.xds(), "--services=" + SERVICE, "--node-id=frozen");
        envoy.client(GRPC).awaitReaching(SERVICE, service.backends());
        Backend leaving = service.backends().get(0);

        envoy.program().pause();
        Lab.await("the drain to be published").untilAsserted(() -> {
            Product.Outcome stuck = command(serve, "drain", leaving, "--wait", "--timeout=1s");
            assertThat(stuck.status()).isEqualTo(1);
            assertThat(stuck.err()).contains("1 of 1 clients", "frozen").hasLineCount(1);
        });

        envoy.program().resume();
        assertThat(command(serve, "drain", leaving, "--wait").out())
                .contains("was drained already", "has acknowledged");
    }

    private static Server launch(Lab lab, StoreCluster store, String role) {
        List<String> flags = new ArrayList<>(List.of("--store", store.address(), "--drain", "1s"));
        if (role.equals("proxy")) {
            flags.addAll(List.of("--udp", Ports.free().toString()));
        }
        return Release.TAKEOVER.launch(lab, role, flags);
    }

    private static void report(Lab lab, Server proxy, Backend backend) {
        Reporter reporter = Reporter.builder(proxy.reports().toString(), SERVICE, backend.address())
                .interval(Duration.ofMillis(250))
                .drainTimeout(Duration.ZERO)
                .build();
        lab.own(reporter::close);
        reporter.start();
    }

    private static Product.Outcome command(Server server, String verb, Backend backend, String... flags) {
        return Product.runHere(
                Stream.concat(Stream.of(verb, SERVICE, backend.address(), "--http=" + server.http()), Stream.of(flags))
                        .toArray(String[]::new));
    }
}
