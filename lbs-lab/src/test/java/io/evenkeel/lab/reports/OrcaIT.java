package io.evenkeel.lab.reports;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Verify;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Certificates;
import io.grpc.TlsServerCredentials;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class OrcaIT {
    private static final Duration QUICK = Duration.ofMillis(100);

    @Test
    void realTrafficLevelsServersThatOnlyOfferOrca(Lab lab, Server serve) throws IOException {
        String service = "orca-level";
        // CPU seconds a call. With equal shares, max/avg is 1.5.
        double[] costs = {0.0004, 0.0008, 0.0012};
        OrcaServer[] fleet = new OrcaServer[costs.length];
        for (int i = 0; i < fleet.length; i++) {
            fleet[i] = lab.own(new OrcaServer().startMeasuring(costs[i], QUICK));
        }
        serve.configure(service, file("orca: true", fleet));
        Lab.await("the fleet").until(() -> serve.weights(service).size() == fleet.length);

        try (Lab calling = new Lab(lab.newPath("client"))) {
            Client client = ClientKind.JAVA.start(calling, serve.xds());
            Lab.await("a level fleet").pollInterval(Duration.ofMillis(1)).untilAsserted(() -> {
                long[] before =
                        Stream.of(fleet).mapToLong(server -> server.calls.get()).toArray();
                Verify.verify(client.send(service, 3_000).failures().isEmpty(), "a call failed");
                var loads = IntStream.range(0, fleet.length)
                        .mapToDouble(i -> (fleet[i].calls.get() - before[i]) * costs[i])
                        .summaryStatistics();
                assertThat(loads.getMax() / loads.getAverage()).isLessThanOrEqualTo(1.05);
            });
        }

        serve.configure(service, file("orca: false", fleet));
        Lab.await("the connections to close")
                .until(() -> Stream.of(fleet).allMatch(server -> server.connections.get() == 0));
    }

    @Test
    void aServerThatStretchesItsPeriodIsNotSilentAndANamedMetricGivesRequestsInFlight(Lab lab, Server serve)
            throws IOException {
        String service = "orca-stock";
        OrcaServer stock = lab.own(new OrcaServer().start());
        OrcaServer quick = lab.own(new OrcaServer().start(Duration.ofSeconds(1)));
        stock.figures.setCpuUtilizationMetric(1.25);
        stock.figures.setApplicationUtilizationMetric(0.5);
        stock.figures.setQpsMetric(400);
        stock.figures.setEpsMetric(2);
        stock.figures.setAllUtilizationMetrics(Map.of("calls", 0.125, "card", 0.75));
        quick.figures.setCpuUtilizationMetric(0.5);
        serve.configure(
                service,
                file("expire_after: 1s\norca: {inflight: calls, inflight_scale: 64, gpu: card}", stock, quick));

        awaitCpu(serve, service, stock, 1.25);
        JsonNode row = row(serve, service, stock);
        assertThat(Stream.of("utilization", "inflight", "gpu", "rps", "eps")
                        .map(name -> row.path(name).asDouble()))
                .containsExactly(0.5, 8.0, 0.75, 400.0, 2.0);
        // By the fifth report of the one, the other has missed 40 intervals, and 4 of its neighbour's periods.
        for (int report = 1; report <= 5; report++) {
            quick.figures.setCpuUtilizationMetric(report / 16.0);
            awaitCpu(serve, service, quick, report / 16.0);
            assertThat(row(serve, service, stock).path("state").asText()).isEqualTo("active");
        }
    }

    @Test
    void aServerWithoutOrcaKeepsItsWeightAndIsHeardOnceItRestartsWithIt(Lab lab, Server serve) throws Exception {
        String service = "orca-late";
        OrcaServer server = lab.own(new OrcaServer().startWithoutOrca());
        serve.configure(service, file("orca: true", server));
        Lab.await("a warning").until(() -> serve.program().log().contains("no load from " + server.address));
        assertThat(Http.get(serve.http(), "/v1/status/" + service).body()).contains("add gRPC's ORCA service");
        Lab.await("the table").until(() -> serve.weights(service).equals(Map.of(server.address.toString(), 10_000)));

        server.stop();
        server.figures.setCpuUtilizationMetric(0.5);
        server.start(QUICK);
        awaitCpu(serve, service, server, 0.5);
    }

    @Test
    void orcaReportsDoNotUndoAGoodbye(Lab lab, Server serve) throws IOException {
        String service = "orca-goodbye";
        OrcaServer leaving = lab.own(new OrcaServer().start(QUICK));
        OrcaServer staying = lab.own(new OrcaServer().start(QUICK));
        leaving.figures.setCpuUtilizationMetric(0.5);
        serve.configure(service, file("orca: true", leaving, staying));
        awaitCpu(serve, service, leaving, 0.5);

        String address = leaving.address.toString();
        serve.report(List.of(Map.of("service", service, "address", address, "draining", true)));
        Lab.await("the drain to hold")
                .during(QUICK.multipliedBy(10))
                .until(() -> serve.weights(service).get(address) == 0);

        leaving.figures.setCpuUtilizationMetric(0.25);
        serve.report(List.of(Map.of("service", service, "address", address)));
        awaitCpu(serve, service, leaving, 0.25);
    }

    @Test
    void overTlsOnlyACertificateWithTheServicesNameIsBelieved(Lab lab) throws IOException {
        Certificates files = Certificates.create(lab.newPath("certificates"), "127.0.0.1");
        Server serve = Server.start(lab, "serve", "--orca-tls-ca", files.ca().toString());
        OrcaServer server = lab.own(new OrcaServer()
                .withTls(TlsServerCredentials.create(
                        files.serverCertificate().toFile(), files.serverKey().toFile()))
                .start(QUICK));
        server.figures.setCpuUtilizationMetric(0.5);
        String keys = "orca: true\ncluster: {tls: {server_name: NAME, ca_file: /on/the/client}}";
        serve.configure("named", file(keys.replace("NAME", "127.0.0.1"), server));
        serve.configure("misnamed", file(keys.replace("NAME", "other.internal"), server));

        awaitCpu(serve, "named", server, 0.5);
        Lab.await("a warning").until(() -> serve.program().log().contains("misnamed: The source orca says"));
        assertThat(row(serve, "misnamed", server).has("cpu")).isFalse();
    }

    private static String file(String keys, OrcaServer... fleet) {
        return keys + "\ninterval: 100ms\nendpoints: "
                + Stream.of(fleet).map(server -> server.address).toList();
    }

    private static void awaitCpu(Server serve, String service, OrcaServer server, double cpu) {
        Lab.await("the report of " + server.address)
                .until(() -> row(serve, service, server).path("cpu").asDouble() == cpu);
    }

    private static JsonNode row(Server serve, String service, OrcaServer server) {
        return serve.table(service).stream()
                .flatMap(table -> table.path("endpoints").valueStream())
                .filter(row -> row.path("address").asText().equals(server.address.toString()))
                .findAny()
                .orElse(MissingNode.getInstance());
    }
}
