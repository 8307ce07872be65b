package io.evenkeel.lab.reporting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The agent as it is launched, which is with fewer libraries than its unit tests have. */
@ExtendWith(LabExtension.class)
@EnabledOnOs(OS.LINUX)
class AgentIT {
    private static final String BUSY = "127.0.0.1:1001";
    private static final String IDLE = "127.0.0.1:1002";
    private static final String OTHER = "127.0.0.1:1003";

    @Test
    void oneAgentReportsTwoProcessesAndSaysGoodbyeForEach(Lab lab, Server serve) {
        String service = "agent-pids";
        serve.configure(service, "{interval: 200ms, expire_after: 1h}");
        serve.report(List.of(Map.of("service", service, "address", OTHER)));
        Program busy = lab.start("busy", Map.of(), List.of("nice", "sh", "-c", "while :; do :; done"));
        Program idle = lab.start("idle", Map.of(), List.of("sleep", "600"));
        String endpoints = "endpoints: [{address: '%s', pid: %d}, {address: '%s', pid: %d}]"
                .formatted(BUSY, busy.pid(), IDLE, idle.pid());
        Program agent = agent(lab, serve, service, "--endpoints=" + lab.newFile("endpoints.yaml", endpoints));

        Lab.await("their CPU")
                .until(() -> row(serve, service, BUSY).path("cpu").asDouble() > 0
                        && row(serve, service, IDLE).path("cpu").asDouble(-1) == 0);

        busy.kill();
        Lab.await("the first goodbye").until(() -> serve.weights(service).get(BUSY) == 0);
        assertThat(serve.weights(service).get(IDLE)).isPositive();

        idle.kill();
        assertThat(agent.awaitExit()).isZero();
        Lab.await("the second goodbye").until(() -> serve.weights(service).get(IDLE) == 0);
        assertThat(agent.log()).doesNotContain("Exception");
    }

    @Test
    void anAgentReadsARealEnvoyAndSaysGoodbyeWhenItIsStopped(Lab lab, Server serve) {
        String service = "agent-sidecar";
        serve.configure(service, "{interval: 200ms, expire_after: 1h}");
        serve.report(List.of(Map.of("service", service, "address", OTHER)));
        FixedService application = FixedService.of(lab, serve, Backend.Protocol.HTTP1, 1);
        application.publish(1);
        Envoy sidecar = Envoy.start(lab, serve.xds());
        Client client = sidecar.client(Backend.Protocol.HTTP1);
        HostPort http = Ports.free();
        Program agent =
                agent(lab, serve, service, "--address=" + BUSY, "--envoy=" + sidecar.adminAddress(), "--http=" + http);

        Lab.await("an idle sidecar, although the agent calls its admin listener")
                .until(() -> {
                    JsonNode row = row(serve, service, BUSY);
                    return row.path("rps").asDouble(-1) == 0
                            && row.path("inflight").asDouble(-1) == 0;
                });
        Lab.await("requests that succeed").until(() -> {
            client.call(application.name());
            JsonNode row = row(serve, service, BUSY);
            return row.path("rps").asDouble() > 0 && row.path("eps").asDouble(-1) == 0;
        });
        Lab.await("requests that fail").until(() -> {
            client.call("no-such-service");
            return row(serve, service, BUSY).path("eps").asDouble() > 0;
        });
        assertThat(Http.get(http, "/readyz").statusCode()).isEqualTo(200);
        assertThat(Http.get(http, "/metrics").body()).containsPattern("evenkeel_agent_reports_total\\{.*} [1-9]");

        assertThat(agent.stop()).isZero();
        Lab.await("the goodbye").until(() -> serve.weights(service).get(BUSY) == 0);
    }

    @Test
    void ofASidecarsListenersOnlyTheOneOnTheEndpointsPortCounts(Lab lab, Server serve) {
        HostPort inbound = Ports.free();
        HostPort outbound = Ports.free();
        HostPort admin = Ports.free();
        String listener = """
                  - address: {socket_address: {address: 127.0.0.1, port_value: %d}}
                    filter_chains:
                      - filters:
                          - name: http
                            typed_config:
                              '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                              stat_prefix: %s
                              http_filters: [{name: router, typed_config: {'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}}]
                              route_config: {virtual_hosts: [{name: all, domains: ['*'], routes: [{match: {prefix: /}, direct_response: {status: %d}}]}]}
                """;
        String config = "admin: {address: {socket_address: {address: 127.0.0.1, port_value: " + admin.port() + "}}}\n"
                + "static_resources:\n  listeners:\n" + listener.formatted(inbound.port(), "ingress", 200)
                + listener.formatted(outbound.port(), "egress", 503);
        String file = lab.newFile("envoy.yaml", config).toString();
        lab.start(
                "envoy",
                Map.of(),
                List.of(Peer.ENVOY.program(), "-c", file, "--concurrency", "1", "--disable-hot-restart"));
        String service = "agent-listeners";
        serve.configure(service, "interval: 200ms");
        String endpoints = "endpoints: [{address: '%s'}, {address: '%s'}]".formatted(inbound, OTHER);
        Program agent = agent(
                lab, serve, service, "--envoy=" + admin, "--endpoints=" + lab.newFile("endpoints.yaml", endpoints));

        Lab.await("inbound requests, and none of the failures of outbound ones")
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    Http.get(outbound, "/");
                    Http.get(inbound, "/");
                    return row(serve, service, inbound.toString()).path("rps").asDouble() > 0;
                });
        assertThat(row(serve, service, inbound.toString()).path("eps").asDouble(-1))
                .isZero();
        Lab.await("a question about the other endpoint")
                .until(() -> agent.log().contains("name the inbound one in --envoy-listener: egress, ingress"));
    }

    @Test
    void anAgentThatCannotSeeItsProcessesCgroupAsksForCores(Lab lab, Server serve) {
        String hide = "mount -t tmpfs none /sys/fs/cgroup";
        assumeThat(lab.start("unshare", Map.of(), List.of("sh", "-c", "unshare -rm " + hide))
                        .awaitExit())
                .as("mount namespaces are allowed")
                .isZero();
        String launcher = Path.of(System.getProperty("evenkeel.home"), "bin/evenkeel")
                .toAbsolutePath()
                .toString();

        Program agent = lab.start(
                "agent",
                Map.of(),
                List.of(
                        "unshare",
                        "-rm",
                        "sh",
                        "-c",
                        hide + " && exec \"$@\" --pid=$$",
                        "sh",
                        launcher,
                        "agent",
                        "--reports=" + serve.reports(),
                        "--service=agent-hidden",
                        "--address=" + BUSY,
                        "--interval=200ms"));

        Lab.await("a warning")
                .untilAsserted(() -> assertThat(agent.log()).containsPattern("WARN.*cpu may read too low.*--cores"));
    }

    @Test
    void aNewAgentTakesOverWithNoGoodbyeAndOnlyWhenItIsHeard(Lab lab, Server serve, @TempDir Path folder) {
        String service = "agent-takeover";
        serve.configure(service, "{interval: 200ms, expire_after: 1h}");
        serve.report(List.of(Map.of("service", service, "address", OTHER)));
        HostPort http = Ports.free();
        String[] flags = {"--address=" + BUSY, "--http=" + http, "--takeover=" + folder.resolve("s")};
        Program old = agent(lab, serve, service, flags);
        Lab.await("the endpoint")
                .until(() -> serve.weights(service).containsKey(BUSY) && Files.exists(folder.resolve("s")));

        Program unheard = agent(lab, Ports.free(), service, flags);
        Lab.await("its complaint").until(() -> unheard.log().contains("cannot report"));
        unheard.stop();
        Lab.await("the old agent to go on").until(() -> old.log().contains("takeover was abandoned"));

        Program successor = agent(lab, serve, service, flags);
        Lab.await("the takeover").until(() -> {
            successor.requireAlive();
            assertThat(Http.get(http, "/readyz").statusCode()).isEqualTo(200);
            return old.log().contains("has taken over");
        });
        assertThat(old.awaitExit()).isZero();
        assertThat(old.log() + unheard.log()).doesNotContain("goodbye", "Exception");
        assertThat(Http.get(http, "/readyz").statusCode()).isEqualTo(200);
        assertThat(serve.weights(service).get(BUSY)).isPositive();

        assertThat(successor.stop()).isZero();
        Lab.await("the goodbye").until(() -> serve.weights(service).get(BUSY) == 0);
    }

    @Test
    void aServerThatRestartsUnseenStartsSlowlyAndARestartOfItsAgentChangesNothing(Lab lab, Server serve)
            throws IOException {
        String service = "agent-restart";
        serve.configure(
                service,
                IntStream.rangeClosed(1001, 1006)
                        .mapToObj(port -> "'127.0.0.1:" + port + "'")
                        .collect(Collectors.joining(", ", "{interval: 200ms, slow_start: 10m, endpoints: [", "]}")));
        Lab.await("the list").until(() -> serve.weights(service).size() == 6);
        Program first = lab.start("first", Map.of(), List.of("sleep", "600"));
        Path pidFile = lab.newFile("server.pid", first.pid() + "\n");
        Program old = agent(lab, serve, service, "--address=" + BUSY, "--pid-file=" + pidFile);
        Lab.await("its CPU").until(() -> row(serve, service, BUSY).has("cpu"));

        old.kill();
        Program agent = agent(lab, serve, service, "--address=" + BUSY, "--pid-file=" + pidFile, "--zone=b");
        Lab.await("the next agent")
                .until(() -> row(serve, service, BUSY).path("zone").asText().equals("b"));
        assertThat(row(serve, service, BUSY).path("state").asText()).isNotEqualTo("warming");

        // The file names a running process at every moment, as it seems to in a restart between two looks.
        Program second = lab.start("second", Map.of(), List.of("sleep", "600"));
        Files.writeString(pidFile, second.pid() + "\n");

        Lab.await("a slow start")
                .until(() -> row(serve, service, BUSY).path("state").asText().equals("warming"));
        assertThat(serve.weights(service).get(BUSY))
                .isLessThan(serve.weights(service).get(IDLE) / 3);
        assertThat(agent.log()).contains("has restarted").doesNotContain("out of rotation");
    }

    private static Program agent(Lab lab, Server serve, String service, String... flags) {
        return agent(lab, serve.reports(), service, flags);
    }

    private static Program agent(Lab lab, HostPort reports, String service, String... flags) {
        List<String> arguments =
                new ArrayList<>(List.of("agent", "--reports=" + reports, "--service=" + service, "--interval=200ms"));
        arguments.addAll(List.of(flags));
        return Product.start(lab, arguments);
    }

    private static JsonNode row(Server serve, String service, String address) {
        for (JsonNode row :
                serve.table(service).orElse(MissingNode.getInstance()).path("endpoints")) {
            if (row.path("address").asText().equals(address)) {
                return row;
            }
        }
        return MissingNode.getInstance();
    }
}
