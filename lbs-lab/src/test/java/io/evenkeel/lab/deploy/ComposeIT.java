package io.evenkeel.lab.deploy;

import static io.evenkeel.lab.deploy.Tools.deployed;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Product;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What can be checked of the Compose file and the image without a container engine. */
@ExtendWith(LabExtension.class)
final class ComposeIT {
    @Test
    void everyServiceHasItsFilesAndValidFlagsAndIsPublishedOnLoopbackAlone(Lab lab) {
        JsonNode services = services(lab);
        assertThat(services.findValuesAsText("host_ip"))
                .containsOnly("127.0.0.1")
                .hasSameSizeAs(services.findValues("published"));
        assertThat(services.findParents("bind"))
                .isNotEmpty()
                .allSatisfy(mount ->
                        assertThat(Path.of(mount.path("source").asText())).exists());

        List<String> roles = new ArrayList<>();
        for (JsonNode service : services) {
            if (service.has("build") && !service.hasNonNull("entrypoint")) {
                assertThat(Path.of(
                                service.at("/build/context").asText(),
                                service.at("/build/dockerfile").asText()))
                        .exists();
                Map<String, String> environment = new HashMap<>();
                service.path("environment").forEachEntry((name, value) -> environment.put(name, value.asText()));
                roles.add(parse(environment, service.path("command")));
            }
        }
        assertThat(roles).containsExactlyInAnyOrder("worker", "worker", "proxy", "aggregator");
        assertThat(Product.run(lab, "check", deployed("compose/services").toString())
                        .status())
                .isZero();
    }

    @Test
    void envoyAcceptsTheBootstrapThatItIsGiven(Lab lab) {
        String script = services(lab).at("/envoy-bootstrap/command/0").asText();
        List<String> words = Splitter.on(' ').splitToList(script.substring(0, script.indexOf(" >")));
        assertThat(words).startsWith("evenkeel", "bootstrap", "envoy");
        Path bootstrap = lab.newFile("envoy.json", Product.bootstrap(lab, "envoy", words.subList(3, words.size())));

        assertThat(Tools.run(lab, Peer.ENVOY.program(), "--mode", "validate", "--config-path", bootstrap.toString()))
                .contains("OK");
    }

    @Test
    void prometheusAcceptsItsSettingsAndScrapesEveryRole(Lab lab) throws IOException {
        Path folder = Files.createDirectory(lab.newPath("prometheus"));
        JsonNode services = services(lab);
        for (JsonNode mount : services.at("/prometheus/volumes")) {
            Files.copy(
                    Path.of(mount.path("source").asText()),
                    folder.resolve(Path.of(mount.path("target").asText()).getFileName()));
        }
        Path settings = folder.resolve("prometheus.yml");
        assertThat(Tools.run(lab, Peer.PROMTOOL.program(), "check", "config", settings.toString()))
                .contains("1 rule files found");

        assertThat(Files.readString(settings))
                .contains(services.propertyStream()
                        .filter(service ->
                                service.getValue().path("environment").has("EVENKEEL_STORE"))
                        .map(service -> service.getKey() + ":18080")
                        .toList());
    }

    @Test
    void theImageRunsServeAsAUserThatIsNotRoot() throws IOException {
        List<String> lines = Files.readAllLines(deployed("Dockerfile"));

        assertThat(lines).filteredOn(line -> line.startsWith("USER ")).containsExactly("USER 10001:10001");
        assertThat(lines)
                .filteredOn(line -> line.startsWith("CMD "))
                .map(line -> parse(Map.of(), Http.json(line.substring("CMD ".length()))))
                .containsExactly("serve");
    }

    private static JsonNode services(Lab lab) {
        String file = deployed("compose/compose.yaml").toString();
        return Http.json(Tools.run(lab, Peer.DOCKER_COMPOSE.program(), "--file", file, "config", "--format=json"))
                .path("services");
    }

    /** Returns the subcommand. */
    private static String parse(Map<String, String> environment, JsonNode words) {
        return Evenkeel.commandLine(environment)
                .parseArgs(words.valueStream().map(JsonNode::asText).toArray(String[]::new))
                .subcommand()
                .commandSpec()
                .name();
    }
}
