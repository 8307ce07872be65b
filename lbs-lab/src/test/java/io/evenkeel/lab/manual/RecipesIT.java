package io.evenkeel.lab.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** Follows each recipe with the real programs, on real CPU time, but on ports of its own and with shorter rounds. */
@ExtendWith(LabExtension.class)
class RecipesIT {
    private static final Page RECIPES = Reader.page("start/recipes.md");
    private static final String HOME = System.getProperty("evenkeel.home");
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private final HostPort http = Ports.free();
    private final HostPort fast = Ports.free();
    private final HostPort slow = Ports.free();

    @ParameterizedTest
    @ValueSource(strings = {"gunicorn-servers", "node-servers"})
    void agentsLevelHttpServersBehindEnvoy(String servers, Lab lab) throws IOException {
        Reader reader = startEvenkeel(
                lab,
                behindEnvoy(Map.of(
                        "^evenkeel agent", "EVENKEEL_HTTP= evenkeel agent --interval " + INTERVAL.toMillis() + "ms")));

        reader.follow(RECIPES.section(servers));

        assertThat(reader.follow(RECIPES.section("envoy-in-front"))).contains("hello");
        awaitStatus(reader, "a level service", this::assertLevel);
    }

    @Test
    void scrapeLevelsServersThatHaveMetricsBuiltIn(Lab lab) throws IOException {
        Reader reader = startEvenkeel(
                lab,
                behindEnvoy(Map.of(
                        "prometheus(?= --)",
                        Peer.PROMETHEUS.program(),
                        "scrape: true",
                        "scrape: true\ninterval: " + INTERVAL)));

        reader.follow(RECIPES.section("servers-with-metrics-built-in"));

        Lab.await("a level service").failFast(reader::requireJobsAlive).untilAsserted(() -> {
            JsonNode status = Http.json(Http.body(Http.get(http, "/v1/status/query"), 200));
            assertThat(status.toString())
                    .contains("cpu from process_cpu_seconds_total", "prometheus_http_requests_total");
            assertLevel(status);
        });
    }

    @Test
    void affinityKeepsAPageOnOneCacheAndLevelsThem(Lab lab) throws IOException {
        Reader reader = startEvenkeel(lab, behindEnvoy(Map.of("scrape: true", "scrape: true\ninterval: " + INTERVAL)));

        String printed = reader.follow(Reader.page("configure/affinity.md").section("try-it-on-a-cache"));

        assertThat(printed).containsPattern("(?s)/a was made by \\d+.*/a was made by \\d+");
        Lab.await("a level service")
                .failFast(reader::requireJobsAlive)
                .untilAsserted(() -> assertLevel(Http.json(Http.body(Http.get(http, "/v1/status/pages"), 200))));
    }

    /** No GPU is here, so stand-ins have vLLM's ports and metrics. */
    @Test
    void aModelFleetAnswersAndItsLoadIsRead(Lab lab) throws IOException {
        for (HostPort address : List.of(fast, slow)) {
            DisposableServer server = HttpServer.create()
                    .host(address.host())
                    .port(address.port())
                    .handle((request, response) -> response.sendString(Mono.just(
                            request.uri().equals("/metrics")
                                    ? "vllm:num_requests_running 3\nvllm:num_requests_waiting 1\nvllm:kv_cache_usage_perc 0.4\n"
                                    : "data: [DONE]\n\n")))
                    .bindNow();
            lab.own(server::disposeNow);
        }
        Reader reader = startEvenkeel(
                lab,
                behindEnvoy(Map.of(
                        "^CUDA[^&]*", "sleep infinity ", "scrape: true", "scrape: true\ninterval: " + INTERVAL)));

        assertThat(reader.follow(Reader.page("configure/model-servers.md").section("set-it-up")))
                .contains("data: [DONE]");

        Lab.await("its load").untilAsserted(() -> {
            JsonNode status = Http.json(Http.body(Http.get(http, "/v1/status/llm"), 200));
            assertThat(status.toString()).contains("inflight from vllm:num_requests_running");
            assertThat(figure(status, slow, "load")).isEqualTo(0.4);
        });
    }

    @Test
    void reportersLevelJvmServersUnderPythonAndGoClients(Lab lab) throws IOException {
        Reader reader = startEvenkeel(
                lab,
                Map.of(
                        "^java ",
                        System.getProperty("java.home") + "/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC ",
                        "\\.cores\\(1\\)",
                        ".cores(1).interval(java.time.Duration.parse(\"" + INTERVAL + "\"))",
                        // With the flags of .ci/install-peers, gRPC is in Go's cache. Compiling it anew takes minutes.
                        "go build",
                        "go build -gcflags='all=-l -dwarf=false' -ldflags='-s -w'",
                        "python3",
                        installed(Peer.GRPC_PYTHON).resolve("venv/bin/python").toString()));
        // In place of `go mod tidy`, which would take whichever versions are newest.
        for (String file : List.of("go.mod", "go.sum")) {
            Files.copy(installed(Peer.GRPC_GO).resolve(file), reader.folder().resolve(file));
        }
        reader.follow(RECIPES.section("grpc-servers-on-the-jvm"));
        reader.follow(RECIPES.section("a-grpc-client"));

        reader.follow(RECIPES.section("python"));
        awaitStatus(
                reader,
                "calls from Python",
                status -> assertThat(List.of(fast, slow)).allMatch(server -> figure(status, server, "rps") > 0));
        reader.stopLastJob();

        reader.follow(RECIPES.section("go"));
        awaitStatus(reader, "a level service", status -> {
            assertThat(Http.body(Http.get(http, "/v1/clients"), 200)).contains("gRPC Go");
            assertLevel(status);
        });
    }

    /** No systemd runs here, so this runs the unit's command, on a folder that stands in for the server's cgroup. */
    @Test
    void theAgentsUnitPutsAServerInRotationAndTakesItOutWhenStopped(Lab lab, Server serve) throws IOException {
        String server = Backend.start(lab, Backend.Protocol.HTTP1, Ports.free()).address();
        Path cgroup = Files.createDirectory(lab.newPath("cgroup"));
        Files.writeString(cgroup.resolve("cpu.stat"), "usage_usec 0\n");
        Reader reader = new Reader(
                lab,
                Map.of(),
                Map.of(
                        "/opt/evenkeel",
                        HOME,
                        "evenkeel.internal:18001",
                        serve.reports().toString(),
                        "10.0.0.1:8080",
                        server,
                        "/sys/fs/cgroup/system.slice/shop.service",
                        cgroup.toString()));
        reader.follow(RECIPES.section("systemd"));
        Path unit = reader.folder().resolve("shop-agent.service");
        Files.writeString(unit.resolveSibling("shop.service"), "[Service]\nExecStart=/bin/true\n");
        // An unknown key or a bad value is only a warning.
        assertThat(Tools.run(lab, Peer.SYSTEMD_ANALYZE.program(), "verify", unit.toString()))
                .doesNotContain("shop");
        // A service's last endpoint would stay in rotation.
        serve.report(List.of(Map.of("service", "shop", "address", fast.toString())));

        reader.startJob(Files.readString(unit).replace("\\\n", "").replaceFirst("(?s).*ExecStart=([^\n]*).*", "$1"));
        Lab.await("it to join")
                .failFast(reader::requireJobsAlive)
                .until(() -> serve.weights("shop").getOrDefault(server, 0) > 0);

        reader.stopLastJob();
        Lab.await("it to leave").until(() -> serve.weights("shop").getOrDefault(server, -1) == 0);
    }

    /** Adds the changes that give the page's Envoy a port of its own. */
    private static Map<String, String> behindEnvoy(Map<String, String> ownChanges) {
        HostPort envoy = Ports.free();
        Map<String, String> changes = new HashMap<>(ownChanges);
        changes.put("^evenkeel bootstrap envoy", "evenkeel bootstrap envoy --listen " + envoy);
        changes.put("127.0.0.1:10000", envoy.toString());
        changes.put("^envoy ", Peer.ENVOY.program() + " --disable-hot-restart ");
        return changes;
    }

    private Reader startEvenkeel(Lab lab, Map<String, String> ownChanges) throws IOException {
        Path config = Files.createDirectory(lab.newPath("config"));
        Files.writeString(config.resolve("shop.yaml"), "interval: " + INTERVAL);
        String reports = Ports.free().toString();
        Map<String, String> changes = new HashMap<>(ownChanges);
        changes.putAll(Map.of(
                "/opt/evenkeel",
                HOME,
                "127.0.0.1:18001",
                reports,
                "\\b8081\\b",
                Integer.toString(fast.port()),
                "\\b8082\\b",
                Integer.toString(slow.port())));
        Reader reader = new Reader(
                lab,
                Map.of(
                        "EVENKEEL_CONFIG",
                        config.toString(),
                        "EVENKEEL_HTTP",
                        http.toString(),
                        "EVENKEEL_XDS",
                        Ports.free().toString(),
                        "EVENKEEL_REPORTS",
                        reports),
                changes);
        reader.follow(RECIPES.section("start-evenkeel"));
        return reader;
    }

    private void awaitStatus(Reader reader, String what, Consumer<JsonNode> assertion) {
        Lab.await(what)
                .failFast(reader::requireJobsAlive)
                .ignoreException(UncheckedIOException.class)
                .untilAsserted(() -> assertion.accept(Http.json(Http.body(Http.get(http, "/v1/status/shop"), 200))));
    }

    /** With equal weights, max/avg is near 1.5. Slow start could make weights differ too, so both must be past it. */
    private void assertLevel(JsonNode status) {
        assertThat(status.path("endpoints").findValuesAsText("state")).containsExactly("active", "active");
        assertThat(figure(status, fast, "weight") / figure(status, slow, "weight"))
                .as("the ratio of weights in %s", status)
                .isGreaterThan(1.8);
        assertThat(status.path("max_over_avg").asDouble(Double.NaN)).isLessThan(1.15);
    }

    private static double figure(JsonNode status, HostPort server, String name) {
        return status.path("endpoints")
                .valueStream()
                .filter(endpoint -> endpoint.path("address").asText().equals(server.toString()))
                .mapToDouble(endpoint -> endpoint.path(name).asDouble())
                .sum();
    }

    /** The folder that holds a peer's pinned packages. */
    private static Path installed(Peer peer) {
        return Path.of(peer.program()).getParent().resolveSibling(peer.toString());
    }
}
