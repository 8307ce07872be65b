package io.evenkeel.lab.takeover;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Upgrades the released build to this one, process by process, under traffic through Envoy.
 *
 * <p>A worker does not read another release's checkpoints, so it cannot show the figures that its predecessor was given.
 * Reports are counted instead: all the workers, old and new, must between them have accepted every one.
 */
@ExtendWith(LabExtension.class)
class UpgradeIT {
    private static final String VARIABLE = "EVENKEEL_TEST_RELEASED";
    private static final String SERVICE = "checkout";
    private static final String ACCEPTED = "evenkeel_worker_reports_total{outcome=\"accepted\"}";
    private static final Duration BETWEEN_REPORTS = Duration.ofMillis(200);

    private Path released;

    /** A takeover's test has to ask the old process for its last count before this ends. */
    private String drain = "10s";

    private int probes;
    /** By the workers that have been replaced. */
    private double acceptedBefore;

    /** Skips under CI too, where a shallow clone has nothing to build the release from. */
    @BeforeEach
    void findTheReleasedBuild() {
        try {
            String given = System.getenv().getOrDefault(VARIABLE, "");
            released = Path.of(given.isEmpty() ? Peer.EVENKEEL_RELEASED.program() : given)
                    .toAbsolutePath();
        } catch (Peer.NotInstalledException e) {
            abort(e.getMessage() + ", or set " + VARIABLE + " to the launcher of the released build");
        }
    }

    @Test
    void aReleasedServeIsTakenOverWithNoFailedCallAndNoLostReport(Lab lab) throws IOException {
        Server old = launch(lab, "serve", "--udp", Ports.free().toString()).awaitReady();
        configure(old, old);
        Traffic traffic = traffic(lab, old, old);
        double atStart = accepted(old);
        List<ReportLoad> loads = Loads.start(lab, old, BETWEEN_REPORTS);

        takeOver(old, traffic);

        assertEveryReportReachedAWorker(loads, atStart, old);
        assertNewEndpointGetsCalls(lab, old, traffic);
        assertThat(traffic.stop().failures()).isEmpty();
    }

    /** The order has a released proxy forward to a new worker, and then a new proxy to a released one. */
    @Test
    void aReleasedDatacenterIsTakenOverOneProcessAtATimeWithNoFailedCallAndNoLostReport(Lab lab) throws IOException {
        Datacenter old = datacenter(lab);
        Traffic traffic = traffic(lab, old.a, old.proxy);
        double atStart = accepted(old.a, old.b);
        List<ReportLoad> loads = Loads.start(lab, old.proxy, BETWEEN_REPORTS);

        for (Server process : List.of(old.a, old.proxy, old.aggregator, old.b)) {
            takeOver(process, traffic);
            Loads.awaitMore(loads);
        }

        assertEveryReportReachedAWorker(loads, atStart, old.a, old.b);
        assertNewEndpointGetsCalls(lab, old.proxy, traffic);
        assertThat(traffic.stop().failures()).isEmpty();
    }

    /** As in containers. An owner that stops takes its figures with it, so reports are followed between the restarts. */
    @Test
    void aReleasedDatacenterIsRestartedOneProcessAtATimeWithNoFailedCallAndReportsReachEveryOwner(Lab lab) {
        drain = "1s";
        Datacenter old = datacenter(lab);
        Traffic traffic = traffic(lab, old.a, old.proxy);

        for (Server process : List.of(old.a, old.proxy, old.aggregator, old.b)) {
            assertThat(process.program().stop()).isZero();
            process.twin().awaitReady();
            Lab.await("both workers to own services").until(() -> old.ownsSome(old.a) && old.ownsSome(old.b));
            for (Server entry : List.of(old.proxy, old.a, old.b)) {
                assertReportsReachTheirOwners(entry, old);
            }
            assertNewEndpointGetsCalls(lab, old.proxy, traffic);
        }

        assertThat(traffic.stop().failures()).isEmpty();
    }

    /** A replacement has the addresses of the process before it, so these go on leading to whichever runs. */
    private record Datacenter(Server a, Server b, Server proxy, Server aggregator) {
        boolean ownsSome(Server worker) {
            return Stream.of(Transport.values())
                    .flatMap(transport -> worker.table(transport.service()).stream())
                    .anyMatch(table -> table.path("owner").asText().equals(worker.flag("--name")));
        }
    }

    private Datacenter datacenter(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        String store = "--store=" + etcd.address();
        Datacenter old = new Datacenter(
                launch(lab, "worker", store, "--name", "a"),
                launch(lab, "worker", store, "--name", "b"),
                launch(lab, "proxy", store, "--udp", Ports.free().toString()),
                launch(lab, "aggregator", store));
        List.of(old.a, old.b, old.proxy, old.aggregator).forEach(Server::awaitReady);
        configure(old.aggregator, old.proxy);
        assertReportsReachTheirOwners(old.proxy, old);
        Lab.await("both workers to own services").until(() -> old.ownsSome(old.a) && old.ownsSome(old.b));
        return old;
    }

    private Server launch(Lab lab, String role, String... flags) {
        Stream<String> common =
                Stream.of("--drain=" + drain, "--takeover=" + lab.newPath("s").getFileName());
        return Server.launchFrom(
                lab, released, role, Stream.concat(common, Stream.of(flags)).toArray(String[]::new));
    }

    private static void configure(Server aggregator, Server reader) {
        Loads.configure(aggregator);
        aggregator.configure(SERVICE, "interval: 500ms\nslow_start: 0s\nexpire_after: 1h");
        Lab.await("the files")
                .until(() -> Http.json(Http.get(reader.http(), "/v1/config").body())
                                .path("services")
                                .size()
                        == Transport.values().length + 1);
    }

    private static Traffic traffic(Lab lab, Server worker, Server proxy) {
        List<Backend> backends = List.of(registeredBackend(lab, proxy), registeredBackend(lab, proxy));
        Lab.await("the fleet").until(() -> proxy.weights(SERVICE).size() == backends.size());
        Client envoy = ClientKind.ENVOY.start(lab, worker.xds(), "--services=" + SERVICE);
        envoy.awaitReaching(SERVICE, backends);
        return Traffic.start(lab, envoy, SERVICE, Duration.ofMillis(10));
    }

    private static Backend registeredBackend(Lab lab, Server proxy) {
        Backend backend = Backend.start(lab, GRPC, Ports.free());
        proxy.report(List.of(Map.of("service", SERVICE, "address", backend.address())));
        return backend;
    }

    private void takeOver(Server old, Traffic traffic) throws IOException {
        int servedBefore = traffic.tally().served();
        Program successor;
        // Once the successor accepts, only a connection from before leads to the old process and its last count.
        try (Socket toOld = new Socket(old.http().host(), old.http().port())) {
            successor = old.twin().program();
            Lab.await("the takeover").until(() -> {
                successor.requireAlive();
                return old.program().log().contains("has taken over");
            });
            toOld.getOutputStream().write("GET /metrics HTTP/1.0\r\n\r\n".getBytes(UTF_8));
            String answer = new String(toOld.getInputStream().readAllBytes(), UTF_8);
            assertThat(answer).contains(" 200 OK");
            acceptedBefore += Server.metric(answer, ACCEPTED);
        }
        assertThat(old.program().awaitExit()).isZero();
        assertThat(traffic.tally().served()).isGreaterThan(servedBefore);
        assertThat(old.program().log() + successor.log()).doesNotContain("ERROR", "Exception");
    }

    private void assertEveryReportReachedAWorker(List<ReportLoad> loads, double atStart, Server... workers) {
        Loads.awaitMore(loads);
        loads.forEach(ReportLoad::close);
        assertThat(loads).allSatisfy(load -> assertThat(load.failures()).isEmpty());
        int sent =
                loads.stream().mapToInt(load -> Loads.ENDPOINTS + load.sent()).sum();
        Lab.await("every report to reach a worker")
                .untilAsserted(() -> assertThat(accepted(workers) - atStart).isEqualTo(sent));
    }

    private double accepted(Server... workers) {
        return acceptedBefore
                + Stream.of(workers)
                        .mapToDouble(worker -> worker.metric(ACCEPTED))
                        .sum();
    }

    /** Envoy would go on with its last table whatever became of the workers. This shows that it still follows them. */
    private static void assertNewEndpointGetsCalls(Lab lab, Server proxy, Traffic traffic) {
        Backend added = registeredBackend(lab, proxy);
        Lab.await("calls to a new endpoint").until(() -> traffic.tally().served(added) > 0);
    }

    /** Each report is sent once, for an endpoint of its own, which only that report can put in the table. */
    private void assertReportsReachTheirOwners(Server entry, Datacenter datacenter) {
        String address = "127.0.0.3:" + ++probes;
        for (Transport transport : Transport.values()) {
            entry.report(List.of(Map.of("service", transport.service(), "address", address)));
        }
        Lab.await("the reports for " + address)
                .until(() -> Stream.of(Transport.values())
                        .allMatch(transport ->
                                datacenter.proxy.weights(transport.service()).containsKey(address)));
    }
}
