package io.evenkeel.lab.deploy;

import static io.evenkeel.lab.deploy.Tools.deployed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.CaseFormat;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.trouble.Severity;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
final class MonitoringIT {
    private static final String SELECTOR = "\\b(?:evenkeel|jvm|process)_\\w+(?:\\{[^}]*})?";

    /** The demo has no trouble, and its steady demand need not show its capacity. */
    private static final Pattern ONLY_OF_TROUBLED =
            Pattern.compile("evenkeel_(trouble|endpoints_needed|capacity_rps|machines_saved)");

    private final HostPort prometheus = Ports.free();
    private final String alerts = Files.readString(deployed("prometheus/alerts.yaml"));

    MonitoringIT() throws IOException {}

    @Test
    void everyAlertFiresOnItsTroubleAndNotOnAnOrdinaryDay(Lab lab) throws IOException {
        Tools.run(
                lab,
                Peer.PROMTOOL.program(),
                "test",
                "rules",
                deployed("prometheus/alerts.test.yaml").toString());

        assertThat(find("alertname=\"(\\w+)\"", Files.readString(deployed("prometheus/alerts.test.yaml"))))
                .containsAll(find("alert: (\\w+)", alerts));
    }

    @Test
    void everyAlertLinksToItsOwnEntryInTheRunbook() throws IOException {
        List<String> names = find("alert: (\\w+)", alerts);

        assertThat(find("runbook_url: (.+)", alerts))
                .isEqualTo(names.stream()
                        .map(name -> "docs/operate/runbook.md#" + Ascii.toLowerCase(name))
                        .toList());
        assertThat(find("(?m)^### (\\w+)$", Files.readString(deployed("../docs/operate/runbook.md"))))
                .isEqualTo(names);
    }

    @Test
    void aKindOfTroubleHasAnAlertOfItsOwnNameAndSeverityOrFallsToTheGeneralOne() {
        List<String> own = new ArrayList<>(List.of("file_gone"));
        for (TroubleKind kind : TroubleKind.values()) {
            String name =
                    "alert: Evenkeel" + CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, kind.name()) + "\n";
            if (alerts.contains(name)) {
                own.add(kind.word());
                assertThat(find("(?s)" + name + ".*?severity: (\\w+)", alerts))
                        .as(name)
                        .containsExactly(
                                kind.severity() == Severity.NOTICE
                                        ? "info"
                                        : Ascii.toLowerCase(kind.severity().name()));
            }
        }

        assertThat(find("kind!~\"(.*?)\"", alerts).get(0).split("\\|", -1)).containsExactlyInAnyOrderElementsOf(own);
    }

    @Test
    void aRealPrometheusHasDataForEveryPanelAndEveryAlert(Lab lab) throws IOException {
        String program = Peer.PROMETHEUS.program();
        HostPort demo = Ports.free();
        Product.start(lab, List.of("demo", "--keep", "--http=" + demo));
        Tools.start(
                lab,
                List.of(
                        program,
                        "--web.listen-address=" + prometheus,
                        "--storage.tsdb.path=" + lab.newPath("tsdb"),
                        "--config.file="
                                + lab.newFile("prometheus.yaml", """
                                global: {scrape_interval: 2s, evaluation_interval: 2s}
                                rule_files: ['%s']
                                scrape_configs:
                                  - {job_name: demo, static_configs: [{targets: ['%s']}]}
                                  - {job_name: troubled, static_configs: [{targets: ['%s']}]}
                                """.formatted(
                                                deployed("prometheus/alerts.yaml"),
                                                demo,
                                                troubled(lab).http()))));

        List<String> panels =
                Http.json(Files.readString(deployed("grafana/evenkeel.json"))).findValuesAsText("expr");
        assertThat(panels).isNotEmpty();
        for (String query : panels) {
            awaitData(query.replace("$job", ONLY_OF_TROUBLED.matcher(query).find() ? "troubled" : "demo")
                    .replace("$service", ".+")
                    .replace("$__rate_interval", "1m"));
        }
        find("(" + SELECTOR + ")", alerts).forEach(this::awaitData);
        for (String alert : List.of("FileRefused", "KubernetesUnwatched", "DatacenterUnreachable", "TooFewEndpoints")) {
            awaitData("ALERTS{alertname='Evenkeel%s', job='troubled'}".formatted(alert));
        }
    }

    /** Some series exist only in trouble. Nothing listens on the ports that this server dials. */
    private static Server troubled(Lab lab) {
        Server server = Server.launch(
                lab,
                "serve",
                "--peer=west=" + Ports.free(),
                "--kubeconfig=" + lab.newFile("kubeconfig", """
                current-context: c
                contexts: [{name: c, context: {cluster: c}}]
                clusters: [{name: c, cluster: {server: 'http://%s'}}]
                """.formatted(Ports.free())));
        server.configure("mistyped", "stratgy: pid");
        server.configure("split", "datacenters: {local: {local: 50, west: 50}}");
        server.awaitReady().configure("full", "interval: 500ms");
        List<?> reports = Stream.of("10.0.0.1:80", "10.0.0.2:80")
                .map(address -> Map.of("service", "full", "address", address, "cpu", 0.8, "rps", 100))
                .toList();
        lab.own(new Repeater("reports", Duration.ofMillis(500), () -> server.report(reports)));
        return server;
    }

    private void awaitData(String query) {
        Lab.await("data for " + query)
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    var response = Http.get(prometheus, "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
                    // It answers 503 while it starts.
                    if (response.statusCode() == 503) {
                        return false;
                    }
                    List<JsonNode> samples = Http.json(Http.body(response, 200)).findValues("value");
                    return samples.stream()
                            .anyMatch(sample -> !sample.path(1).asText().equals("NaN"));
                });
    }

    private static List<String> find(String pattern, String text) {
        List<String> found = Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
        assertThat(found).as(pattern).isNotEmpty();
        return found;
    }
}
