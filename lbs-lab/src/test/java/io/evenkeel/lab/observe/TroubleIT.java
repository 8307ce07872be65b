package io.evenkeel.lab.observe;

import static io.evenkeel.lab.observe.Commands.awaitOutput;
import static io.evenkeel.lab.observe.Commands.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import io.evenkeel.api.Suspicion;
import io.evenkeel.core.trouble.LogWriter;
import io.evenkeel.core.trouble.ServiceLogs;
import io.evenkeel.core.trouble.StoredLog;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Reporter;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.proto.v1.pools.DatacenterLoadsGrpc;
import io.evenkeel.proto.v1.pools.DatacenterQuery;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * What someone on call sees of each trouble, in a browser and in {@code status}. Both ask a proxy, so that everything has to
 * travel. The tests share one datacenter, and those that break it come last.
 */
@ExtendWith(LabExtension.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TroubleIT {
    private static final String FAST = "interval: 400ms";
    private static final String ROWS = "table[aria-label] tbody tr";

    private static StoreCluster etcd;
    private static Map<String, Server> workers;
    private static Server proxy;
    private static Server aggregator;
    private static Browser browser;

    @BeforeAll
    static void start(Lab lab) throws IOException {
        etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        workers = Maps.toMap(
                List.of("w1", "w2"),
                name -> Server.launch(
                        lab, "worker", "--store", etcd.address(), "--name", name, "--log-format", "json"));
        proxy = Server.launch(lab, "proxy", "--store", etcd.address(), "--name", "p1");
        browser = lab.own(new Browser(lab));
        workers.values().forEach(Server::awaitReady);
        browser.open(proxy.awaitReady(), "");

        awaitEverywhere("No service file is being read.", "--config");
        assertThat(run(proxy, "status").out()).doesNotContain("No trouble");
        browser.photograph("empty");
        aggregator = Server.start(lab, "aggregator", "--store", etcd.address(), "--backups-kept", "0");
        awaitOutput(proxy, "status", "No trouble.");
    }

    @AfterEach
    void noScriptFailed() {
        assertThat(browser.complaints()).allMatch(complaint -> complaint.contains("Failed to load resource"));
    }

    @Test
    void aFileThatNamesNoServiceIsRefusedOnTheFirstScreen() throws IOException {
        aggregator.configure("bad name!", "unknown: key");

        awaitEverywhere("1 service file was refused.", "bad name!.yaml");
        assertThat(run(proxy, "status").out()).contains("; bad name!.yaml");

        Files.delete(Path.of(aggregator.flag("--config"), "bad name!.yaml"));
        awaitOutput(proxy, "status", "Ended: file refused");
    }

    @Test
    void aDearCanaryAndADatacenterWithNowhereToOverflowReadAlike() throws IOException {
        configureFirst(
                "pools",
                "{split: {label: version, percent: {<b>v2: 20}}, overflow: {to: [west], above: 0.5}, slow_start: 0, "
                        + FAST + "}");
        List<?> reports = List.of(
                Map.of("service", "pools", "address", "10.0.0.1:80", "hostname", "a", "cpu", 0.7, "rps", 100),
                Map.of(
                        "service",
                        "pools",
                        "address",
                        "10.0.0.2:80",
                        "hostname",
                        "a",
                        "cpu",
                        0.7,
                        "rps",
                        80,
                        "labels",
                        Map.of("version", "<b>v2")));
        try (Repeater again = new Repeater("reports", Duration.ofMillis(300), () -> proxy.report(reports))) {
            String[] words = {
                "version=<b>v2 costs 25% more CPU per request than the rest (95% interval: +2",
                "no datacenter has room",
                "no endpoint is known there"
            };
            browser.go("services/pools");
            browser.awaitText("main", words);
            awaitOutput(proxy, "status pools", words);
            assertThat(browser.overflowing()).isEmpty();
            browser.photograph("pools");

            // Another datacenter may ask any worker, and only one is the owner.
            for (Server worker : workers.values()) {
                ManagedChannel channel = NettyChannelBuilder.forAddress(
                                worker.xds().host(), worker.xds().port())
                        .usePlaintext()
                        .build();
                Lab.await("its load")
                        .ignoreException(StatusRuntimeException.class)
                        .untilAsserted(() -> assertThat(DatacenterLoadsGrpc.newBlockingStub(channel)
                                        .getLoad(DatacenterQuery.newBuilder()
                                                .setService("pools")
                                                .build())
                                        .getLoad())
                                .isCloseTo(0.7, within(1e-6)));
                channel.shutdownNow();
            }
        }
        remove("pools");
    }

    @Test
    void staticWeightsAwaitNothing() {
        aggregator.configure("fixed", "{strategy: static, endpoints: ['10.0.0.1:80'], " + FAST + "}");

        browser.go("?q=fixed");
        browser.awaitText(ROWS, "fixed", "running");
        browser.go("services/fixed");
        browser.awaitText(ROWS, "10.0.0.1:80");

        assertThat(List.of(browser.text("main"), run(proxy, "status fixed").out()))
                .allSatisfy(words -> assertThat(words)
                        .contains("static")
                        .doesNotContainIgnoringCase("waiting")
                        .doesNotContain("missing"));
    }

    @Test
    void anIdleServiceIsIdleAndNoTrouble() {
        aggregator.configure("night", FAST);
        List<?> reports = List.of(
                Map.of("service", "night", "address", "10.0.0.1:80", "cpu", 0.001, "rps", 0),
                Map.of("service", "night", "address", "10.0.0.2:80", "cpu", 0.02, "rps", 0));
        try (Repeater again = new Repeater("reports", Duration.ofMillis(300), () -> proxy.report(reports))) {
            browser.go("?q=night");
            browser.awaitText(ROWS, "night", "idle");
            assertThat(browser.texts("tbody .bad")).isEmpty();
            browser.go("services/night");
            browser.awaitText(".tiles", "Idle");

            assertThat(browser.texts("main .bad")).isEmpty();
            assertThat(run(proxy, "status night").out()).contains("Idle; cpu").doesNotContain("max/avg", "Trouble");
        }
        remove("night");
    }

    @Test
    void aServiceThatFailsManyCallsEverywhereIsNotShownAsRunning() {
        aggregator.configure("erring", FAST);
        try (ModelFleet fleet = new ModelFleet(proxy, "erring", 2)) {
            fleet.fail(1, 0.5);

            awaitOutput(proxy, "status", "requests failing, see below");
            browser.go("?q=erring");
            browser.awaitText(ROWS, "erring\trequests failing");
        }
        remove("erring");
    }

    @Test
    void theHottestEndpointHasAStartAndEachUnitHasItsChart() throws IOException {
        configureFirst("units", "{strategy: round_robin, metrics: [cpu], " + FAST + "}");
        try (ModelFleet fleet = new ModelFleet(proxy, "units", 1, 1, 3)) {
            fleet.reportInflight();
            browser.go("services/units");
            browser.awaitText(".tiles", "Busiest endpoint\n10.0.0.3:8080\nsince ");
            browser.awaitText(".chart", "CPU across endpoints");
            assertThat(browser.texts(ROWS).get(0)).contains("10.0.0.3:8080", "hot since ");
            awaitOutput(proxy, "status units", "The busiest is 10.0.0.3:8080, since ", "hot since ");

            aggregator.configure("units", "{strategy: round_robin, metrics: [inflight], " + FAST + "}");

            browser.awaitText(".chart", "CPU across endpoints", "Requests in flight across endpoints");
            assertThat(browser.evaluate("[...document.querySelectorAll('.plot')].map(plot => plot.ariaLabel).join()")
                            .toString())
                    .contains(
                            "CPU across endpoints: max from 60.0% to 60.0%",
                            "in flight across endpoints: max from 30.0 to 30.0");
            awaitOutput(proxy, "status units", "inflight: max 30.0", "became revision 1", "became revision 2");
            browser.photograph("units");
        }
        remove("units");
    }

    @Test
    void aSuspectIsNamedWithItsReasonAndLoggedOnce() {
        aggregator.configure("stalling", "interval: 300ms");
        String reason = Suspicion.LOAD_FELL.words();
        try (ModelFleet fleet = ModelFleet.cpuAlone(proxy, "stalling")) {
            fleet.settleAndStall(4);

            awaitEverywhere("stalling: 1 endpoint is suspect.", "10.0.0.4:8080: " + reason, "rps, eps");
            browser.go("services/stalling?q=suspect&endpoint=10.0.0.4:8080");
            browser.awaitText("dialog", "It is suspect: " + reason);
            assertThat(browser.texts(ROWS)).singleElement().asString().contains("10.0.0.4:8080", "active", "suspect");
            assertThat(run(proxy, "status stalling").out().lines().filter(line -> line.contains("suspect: ")))
                    .singleElement()
                    .asString()
                    .startsWith("10.0.0.4:8080")
                    .contains("active", reason);
            assertThat(run(proxy, "explain stalling 10.0.0.4:8080").out()).contains("It is suspect: " + reason);
            assertThat(run(proxy, "explain stalling 10.0.0.3:8080").out()).doesNotContain("suspect");
            assertThat(proxy.table("stalling")
                            .orElseThrow()
                            .at("/endpoints/3/suspect")
                            .asText())
                    .isEqualTo(reason);
            Server owner = workers.get(owner("stalling"));
            assertThat(owner.metric("evenkeel_endpoints_suspect{service=\"stalling\"}"))
                    .isEqualTo(1);
            assertThat(owner.program().log().lines().map(Http::json))
                    .allMatch(line -> line.has("time") && line.has("level") && line.has("message"))
                    .filteredOn(line -> line.path("message")
                            .asText()
                            .equals("stalling: 1 endpoint is suspect. 10.0.0.4:8080: " + reason))
                    .extracting(line -> line.path("level").asText())
                    .singleElement()
                    .asString()
                    .isEqualToIgnoringCase("warn");
        }
        remove("stalling");
    }

    @Test
    void aClusterThatEnvoyRefusesTroublesItsServiceAlone(Lab lab) throws IOException {
        Backend backend = Backend.fleet(lab, Backend.Protocol.HTTP1, 1).get(0);
        String listed = "strategy: static\nendpoints: ['" + backend.address() + "']\n";
        aggregator.configure("plain", listed);
        aggregator.configure("secure", listed + "cluster: {tls: {server_name: secure.test, ca_file: /no/such/ca.pem}}");
        Lab.await("both tables")
                .until(() -> proxy.table("plain").isPresent()
                        && proxy.table("secure").isPresent());
        Server notItsOwner = workers.get(owner("secure").equals("w1") ? "w2" : "w1");

        Envoy.launch(lab, notItsOwner.xds(), UnaryOperator.identity(), "--services=plain,secure", "--node-id=edge-1");

        awaitEverywhere("secure: Clients refuse what they are sent for it.", "edge-1: ", "/no/such/ca.pem");
        browser.photograph("refused");
        browser.go("services/secure");
        browser.awaitText(".trouble", "edge-1: ", "/no/such/ca.pem");
        awaitOutput(proxy, "status secure", "edge-1: ", "/no/such/ca.pem");
        awaitOutput(proxy, "clients", "edge-1 refused its clusters");
        assertThat(run(proxy, "status plain").out()).contains("No trouble.");
    }

    @Test
    void aServiceWhoseEndpointsAllDieHasAnOutage(Lab lab) throws IOException {
        List<Backend> backends = Backend.fleet(lab, Backend.Protocol.HTTP1, 2);
        aggregator.configure("dying", "{expire_after: 10m, " + FAST + "}");
        Reporter reporter = Reporter.start(lab, proxy, "dying", backends, new double[] {1, 1}, Duration.ofMillis(300));
        Lab.await("its table").until(() -> proxy.weights("dying").size() == 2);
        Envoy envoy = Envoy.start(lab, workers.get("w1").xds(), "--services=dying");
        Traffic traffic = Traffic.start(lab, envoy.client(Backend.Protocol.HTTP1), "dying", Duration.ofMillis(50));
        Lab.await("its clients' word")
                .pollInterval(Duration.ofMillis(500))
                .until(() -> status("dying").has("eps"));

        reporter.close();
        backends.forEach(Backend::close);

        awaitEverywhere("dying: Outage: 100% of its calls fail.", "Clients' calls fail");
        awaitOutput(proxy, "status dying", "failing: ", "silent", "Outage");
        assertThat(run(proxy, "status dying").out().split("Trouble:", -1)[1])
                .doesNotContain("frozen", "silent", "failing");
        browser.go("services/dying");
        browser.awaitText(ROWS, "failing");
        browser.photograph("outage");
        traffic.stop();
        remove("dying");
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void theLastFiguresStayWhileEtcdIsDownAndTheHistoryGoesOn() throws IOException {
        configureFirst("steady", "{strategy: round_robin, " + FAST + "}");
        try (ModelFleet fleet = new ModelFleet(proxy, "steady", 1, 3)) {
            browser.go("services/steady");
            browser.awaitText(".legend", "max 60.0%");
            long first = status("steady").at("/history/time/0").asLong();
            String name = owner("steady");
            Server owner = workers.get(name);

            etcd.kill(0);
            Lab.await("the lease to lapse").until(() -> owner.metric("evenkeel_services_owned") == 0);

            String[] words = {"These figures are old", "The routing DB cannot be reached", "1.50", "60.0%"};
            browser.awaitText("main", words);
            awaitOutput(proxy, "status steady", words);
            assertThat(browser.text("main")).doesNotContain("The oldest report");
            assertThat(run(proxy, "explain steady 10.0.0.1:8080").err()).contains("the routing DB cannot be reached");
            browser.photograph("store-down");
            etcd.start(0);

            Lab.await("new figures").pollInterval(Duration.ofMillis(500)).until(() -> {
                JsonNode status = status("steady");
                return status.has("load") && !status.has("figures_as_of");
            });
            assertThat(status("steady").at("/history/time/0").asLong()).isCloseTo(first, within(5_000L));
            browser.awaitText(".events", "Ended: store unreachable");
            assertThat(browser.evaluate("document.querySelector('.plot').ariaLabel")
                            .toString())
                    .contains("owner " + name + " marked", "store unreachable marked");
        }
        remove("steady");
    }

    @Test
    @Order(Order.DEFAULT + 2)
    void aFailingEndpointIsNamedAndItsStoryOutlastsItsOwner() throws IOException {
        aggregator.configure("cart", FAST);
        try (ModelFleet fleet = new ModelFleet(proxy, "cart", 2, 2, 2, 2)) {
            fleet.fail(3, 0.5);

            awaitEverywhere(
                    "cart: 1 endpoint is failing.", "10.0.0.3:8080: 50% of its requests fail", "evenkeel drain cart");
            browser.photograph("failing");
            browser.go("services/cart?q=failing&endpoint=10.0.0.3:8080");
            browser.awaitText("dialog", "It is failing", "of its requests fail");
            assertThat(browser.text("dialog")).doesNotContain("Integral");
            assertThat(browser.texts(ROWS))
                    .singleElement()
                    .asString()
                    .contains("10.0.0.3:8080", "failing 50%")
                    .doesNotContain("active");
            assertThat(run(proxy, "explain cart 10.0.0.3:8080").out())
                    .contains("is failing", "of its requests fail")
                    .doesNotContain("integral");
            browser.photograph("explained");
            String owner = owner("cart");
            Server killed = workers.get(owner);
            assertThat(killed.metric(
                            "evenkeel_trouble{kind=\"endpoints_failing\",service=\"cart\",severity=\"warning\"}"))
                    .isEqualTo(1);
            long since = status("cart").at("/trouble_details/0/since").asLong();
            awaitStoredEvent("cart", "is failing");

            killed.program().kill();

            awaitOutput(proxy, "status cart", "Worker " + owner + " does not answer");
            browser.go("");
            browser.awaitText(".events", "Worker " + owner + " left. ", "moved to other workers: cart");
            awaitOutput(proxy, "status", "Worker " + owner + " left. ", "moved to other workers: cart");
            Lab.await("the trouble's first start")
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> status("cart").at("/trouble_details/0/since").asLong() == since);
            fleet.fail(3, 0);
            String[] story = {
                owner + " became its owner",
                "1 endpoint is failing",
                owner("cart") + " became its owner",
                "Ended: endpoints failing (10.0.0.3:8080)"
            };
            browser.go("services/cart");
            browser.awaitText(".events", story);
            assertThat(run(proxy, "status cart").out()).containsSubsequence(story);
            browser.photograph("story");
        }
    }

    @Test
    @Order(Order.DEFAULT + 3)
    void aServerThatHangsOrShutsDownIsSaidToDoSo() {
        browser.go("workers");
        browser.awaitText(ROWS, "answering");

        proxy.program().pause();
        String frozen = "does not answer, even at /healthz";
        assertThat(run(proxy, "status").err()).contains(frozen);
        browser.awaitText("#problem", frozen, "What is below is as of");
        assertThat(browser.text("main.stale")).contains("answering");
        proxy.program().resume();
        Lab.await("the page to recover").until(() -> browser.texts("#problem").isEmpty());

        proxy.program().stop();
        browser.awaitText("#problem", "the server has stopped");
        assertThat(run(proxy, "status").err()).contains("nothing answers");
    }

    /** A report that reached the owner before the file would be levelled by the default strategy. */
    private static void configureFirst(String service, String settings) {
        aggregator.configure(service, settings);
        awaitOutput(proxy, "status " + service, "became its owner");
    }

    /** On the first screen, and in {@code status}. */
    private static void awaitEverywhere(String... words) {
        awaitOutput(proxy, "status", words);
        browser.go("");
        browser.awaitText(".trouble", words);
        assertThat(browser.text(".trouble")).contains("since ", "Meanwhile", "Next step");
    }

    private static void awaitStoredEvent(String service, String words) {
        try (RoutingDb db = RoutingDb.open(
                StoreAddress.parse("--store", etcd.address()), StoreOptions.DEFAULTS, new SimpleMeterRegistry())) {
            LogWriter reader = new LogWriter(new SimpleMeterRegistry());
            ServiceLogs logs = new ServiceLogs(db, reader, System::nanoTime);
            StoredLog log = logs.open(service);
            Lab.await("the event to be stored").until(() -> {
                logs.read(log, events -> {});
                reader.run();
                return log.events().stream().anyMatch(event -> event.getText().contains(words));
            });
        }
    }

    /** So that its silence is not among the next test's troubles. */
    private static void remove(String service) {
        Http.body(Http.call("DELETE", proxy.http(), "/v1/services/" + service + "?force"), 200);
    }

    private static String owner(String service) {
        return status(service).path("owner").asText();
    }

    private static JsonNode status(String service) {
        return Http.json(Http.body(Http.get(proxy.http(), "/v1/status/" + service), 200));
    }
}
