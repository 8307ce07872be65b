package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.AtomicDouble;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Reporter;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Two deployments, each with its own routing DB. All clients are in the east. */
@ExtendWith(LabExtension.class)
class DatacentersIT {
    private static final String SERVICE = "cart";
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final String FILE = """
            interval: 250ms
            slow_start: 0s
            expire_after: 1h
            datacenters: {east: {east: 80, west: 20}, west: {west: 90, east: 10}}
            """;

    /** CPU seconds a call. A level east shares 2:1, and a level west 3:1. */
    private static final double[] EAST_COSTS = {0.0005, 0.001};

    private static final double[] WEST_COSTS = {0.001, 0.003};

    /** A random pick is then 2 points out at five deviations. */
    private static final int CALLS = 10_000;

    private static Server east;
    private static Server west;

    @BeforeAll
    static void start(Lab lab) {
        HostPort eastXds = Ports.free();
        west = Server.launch(lab, "serve", "--datacenter=west", "--peer=east=" + eastXds);
        east = Server.start(
                lab, "serve", "--datacenter=east", "--peer=west=" + west.xds(), "--xds", eastXds.toString());
        west.awaitReady();
    }

    /** The loads follow from the real shares of the calls, and from a demand that the test sets. The west is twice as large. */
    @Test
    void theExcessOverflowsAndComesBack(Lab lab) {
        String service = "search";
        List<Backend> eastern = Backend.fleet(lab, GRPC, 2);
        List<Backend> western = Backend.fleet(lab, GRPC, 4);
        List.of(east, west)
                .forEach(server -> server.configure(
                        service, "{interval: 500ms, slow_start: 0s, overflow: {to: [east, west], above: 0.7}}"));
        AtomicDouble demand = new AtomicDouble(0.5);
        AtomicDouble leaving = new AtomicDouble();
        lab.own(new Repeater("reports", Duration.ofMillis(450), () -> {
            report(east, service, eastern, demand.get() * (1 - leaving.get()));
            report(west, service, western, 0.3 + demand.get() * leaving.get() / 2);
        }));
        Client envoy = ClientKind.ENVOY.start(lab, east.xds());
        Client java = ClientKind.JAVA.start(lab, east.xds());
        List.of(envoy, java).forEach(client -> client.awaitReaching(service, eastern));
        Tally all = new Tally();
        lab.own(new Repeater("calls", Duration.ofMillis(200), () -> {
            Tally latest = envoy.send(service, 100);
            all.add(latest);
            leaving.set(share(latest, western) / 100);
        }));
        awaitStatus(service, "west +0.0% +30.0% +70.0%");
        assertThat(western).allMatch(backend -> backend.connections() == 0);

        demand.set(1);
        awaitStatus(service, "\\(here\\) +\\S+ +(69|70|71)\\.0% +70.0%(?s).*of its traffic overflows");
        Lab.await("gRPC to overflow")
                .untilAsserted(() ->
                        assertThat(share(java.send(service, 1000), western)).isCloseTo(30, within(5.0)));

        demand.set(0.5);
        awaitStatus(service, "Ended: overflowing");
        Lab.await("the traffic to come back")
                .untilAsserted(() -> assertThat(share(java.send(service, 300), western) + leaving.get())
                        .isZero());
        assertThat(all.failures()).isEmpty();
    }

    @Test
    void theSplitHoldsWithEachSideLevelAndOutlastsFailures(Lab lab) {
        HostPort eastXds = east.xds();
        List<Backend> eastern = Backend.fleet(lab, GRPC, 2);
        List<Backend> western = Backend.fleet(lab, GRPC, 2);
        FixedService all = new FixedService(
                east, SERVICE, Stream.concat(eastern.stream(), western.stream()).toList());
        east.configure(SERVICE, FILE);
        west.configure(SERVICE, FILE);
        List<Reporter> reporters = List.of(
                Reporter.start(lab, east, SERVICE, eastern, EAST_COSTS, INTERVAL),
                Reporter.start(lab, west, SERVICE, western, WEST_COSTS, INTERVAL));
        Lab.await("the east").until(() -> east.weights(SERVICE).size() == 2);
        Client envoy = ClientKind.ENVOY.start(lab, eastXds);
        Client java = ClientKind.JAVA.start(lab, eastXds);
        List<Client> clients = List.of(envoy, java, ClientKind.LIBRARY.start(lab, eastXds));
        clients.forEach(client -> client.awaitReaching(SERVICE, all.backends()));
        List<Traffic> traffic = clients.stream()
                .map(client -> Traffic.start(lab, client, SERVICE, Duration.ofMillis(50)))
                .toList();

        Lab.await("both sides to be level").pollInterval(Duration.ofMillis(1)).untilAsserted(() -> {
            Tally latest = envoy.send(SERVICE, 2_000);
            assertThat(maxOverAvg(latest.shares(eastern), EAST_COSTS)).isLessThanOrEqualTo(1.05);
            assertThat(maxOverAvg(latest.shares(western), WEST_COSTS)).isLessThanOrEqualTo(1.05);
            assertThat(share(latest, western)).isCloseTo(20, within(2.0));
        });
        assertThat(share(java.send(SERVICE, CALLS), western)).isCloseTo(20, within(2.0));
        reporters.forEach(Reporter::close);

        // The last table of the west stands, even for a control plane and a client that start without it.
        west.program().kill();
        east.restart();
        awaitWesternShare(ClientKind.GO.start(lab, eastXds), western, 20);
        Lab.await("the gauge")
                .until(() -> Http.get(east.http(), "/metrics")
                        .body()
                        .contains("evenkeel_peer_unreachable{datacenter=\"west\"} 1"));
        clients.forEach(client -> awaitWesternShare(client, western, 20));

        west.restart();
        setDrained(west, western, true);
        clients.forEach(client -> awaitWesternShare(client, western, 0));

        setDrained(west, western, false);
        clients.forEach(client -> awaitWesternShare(client, western, 20));
        east.report(eastern.stream()
                .map(backend -> Map.of("service", SERVICE, "address", backend.address(), "draining", true))
                .toList());
        clients.forEach(client -> awaitWesternShare(client, western, 100));
        assertThat(Http.get(east.http(), "/metrics").body()).contains("evenkeel_endpoints{service=\"cart\"} 0");

        traffic.forEach(flow -> assertThat(flow.stop().failures()).isEmpty());
    }

    private static void report(Server server, String service, List<Backend> backends, double cpu) {
        server.report(Lists.transform(
                backends, backend -> Map.of("service", service, "address", backend.address(), "cpu", cpu)));
    }

    private static void awaitStatus(String service, String pattern) {
        Lab.await("status")
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(() -> assertThat(Product.runHere("status", service, "--http=" + east.http())
                                .out())
                        .containsPattern(pattern));
    }

    private static void setDrained(Server server, List<Backend> backends, boolean drained) {
        for (Backend backend : backends) {
            String path = "/v1/services/" + SERVICE + "/drains/" + backend.address();
            Http.body(
                    drained
                            ? Http.call("PUT", server.http(), path + "?force")
                            : Http.call("DELETE", server.http(), path),
                    200);
        }
    }

    private static void awaitWesternShare(Client client, List<Backend> western, double percent) {
        Tally all = new Tally();
        Lab.await("the west to get " + percent + "%").untilAsserted(() -> {
            Tally latest = client.send(SERVICE, 300);
            all.add(latest);
            assertThat(share(latest, western)).isCloseTo(percent, within(percent % 100 == 0 ? 0.01 : 4));
        });
        assertThat(all.failures()).isEmpty();
    }

    private static double share(Tally tally, List<Backend> backends) {
        return Arrays.stream(tally.shares(backends)).sum();
    }

    private static double maxOverAvg(double[] shares, double[] costs) {
        var loads = IntStream.range(0, costs.length)
                .mapToDouble(i -> shares[i] * costs[i])
                .summaryStatistics();
        return loads.getMax() / loads.getAverage();
    }
}
