package io.evenkeel.lab.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Types the manual's commands into bash, as a reader would, but on ports of its own. */
@ExtendWith(LabExtension.class)
class WalkthroughIT {
    private static final Pattern FILE_NAME = Pattern.compile("# (\\S+\\.yaml)\n");

    @Test
    void theEnvoyPageEndsWithAnAnswerFromTheBackend(Lab lab) throws IOException {
        HostPort http = Ports.free();
        HostPort envoy = Ports.free();
        Reader reader = new Reader(
                lab,
                Map.of(
                        "EVENKEEL_HTTP",
                        http.toString(),
                        "EVENKEEL_XDS",
                        Ports.free().toString(),
                        "EVENKEEL_REPORTS",
                        Ports.free().toString(),
                        "EVENKEEL_LISTEN",
                        envoy.toString()),
                Map.of(
                        "127.0.0.1:18080",
                        http.toString(),
                        "127.0.0.1:10000",
                        envoy.toString(),
                        "\\b8081\\b",
                        Integer.toString(Ports.free().port()),
                        "^envoy ",
                        Peer.ENVOY.program() + " --disable-hot-restart "));

        assertThat(reader.follow(page("start/envoy.md").section("send-a-request")))
                .contains("Directory listing for /");
    }

    @Test
    void theMigrationPageBlendsAServiceInAndRollsItBack(Lab lab, Server serve) throws IOException {
        assertThat(readerOf(lab, serve).follow(page("start/migrate.md")))
                .contains("Each strategy alone would give: pid");

        var config = Http.json(Http.body(Http.get(serve.http(), "/v1/config/orders"), 200));
        assertThat(config.path("revision").asInt()).isEqualTo(4);
        assertThat(config.at("/config/strategy/pid").asInt()).isEqualTo(30);
    }

    @Test
    void theHttpPagesReportMakesAService(Lab lab, Server serve) throws IOException {
        assertThat(readerOf(lab, serve).follow(page("reference/http.md"))).contains("\"hostname\":\"web-7\"");
    }

    private static Page page(String name) {
        return Page.read(Page.ROOT.resolve("docs").resolve(name));
    }

    private static Reader readerOf(Lab lab, Server serve) {
        String http = serve.http().toString();
        return new Reader(lab, Map.of("EVENKEEL_HTTP", http), Map.of("127.0.0.1:18080", http));
    }

    /** {@code changes} are patterns to replace in each command. */
    private record Reader(Lab lab, Map<String, String> variables, Map<String, String> changes) {
        /** Saves each example that starts with a file's name, runs each command, and returns what they printed. */
        String follow(Page page) throws IOException {
            Path folder = lab.newPath("any").getParent();
            Files.writeString(folder.resolve(".curlrc"), "fail\n");
            Map<String, String> environment = new HashMap<>(variables);
            environment.put("CURL_HOME", folder.toString());
            environment.put("PATH", System.getProperty("evenkeel.home") + "/bin:" + System.getenv("PATH"));
            environment.put("EVENKEEL_JAVA_OPTS", System.getProperty("evenkeel.java.options", ""));
            StringBuilder printed = new StringBuilder();
            for (FencedCodeBlock block : page.blocks("sh", "yaml")) {
                Matcher name = FILE_NAME.matcher(block.getLiteral());
                if (block.getInfo().equals("sh")) {
                    Page.commands(block).forEach(command -> printed.append(type(command, environment)));
                } else if (name.lookingAt()) {
                    Files.writeString(folder.resolve(name.group(1)), block.getLiteral());
                }
            }
            return printed.toString();
        }

        /** A reader is slower than this, so a command is repeated until what came before it has taken effect. */
        private String type(String written, Map<String, String> environment) {
            String command = written.replace("./evenkeel", "evenkeel");
            for (var change : changes.entrySet()) {
                command = command.replaceAll(change.getKey(), Matcher.quoteReplacement(change.getValue()));
            }
            List<String> shell = List.of("bash", "-c", "exec " + command.replaceAll("&$", ""));
            if (command.endsWith("&")) {
                lab.start("background", environment, shell);
                return "";
            }
            return Lab.await(command)
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> lab.start("command", environment, shell), program -> program.awaitExit() == 0)
                    .log();
        }
    }
}
