package io.evenkeel.lab.manual;

import static io.evenkeel.lab.manual.Reader.page;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Types the manual's commands into bash, as a reader would, but on ports of its own. */
@ExtendWith(LabExtension.class)
class WalkthroughIT {
    @Test
    void theReadmesPlainServersSurviveAHungAndAFailingOne(Lab lab) throws IOException {
        HostPort http = Ports.free();
        Page readme = Page.read(Page.ROOT.resolve("README.md"));
        assertThat(readerWithNothingRunning(lab, http).follow(readme.section("try-it-on-plain-servers")))
                .contains("hello", "WEIGHT");

        Lab.await("two of the three to lose their traffic")
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> Http.json(Http.body(Http.get(http, "/v1/services/checkout"), 200))
                                .path("endpoints")
                                .valueStream()
                                .filter(endpoint -> endpoint.path("weight").asInt() < 1000)
                                .count()
                        == 2);
    }

    @Test
    void theEnvoyPageEndsWithAnAnswerFromTheBackend(Lab lab) throws IOException {
        assertThat(readerWithNothingRunning(lab, Ports.free())
                        .follow(page("start/envoy.md").section("send-a-request")))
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

    @Test
    void theProductionChecklistEndsWithABackupThatRestores(Lab lab, Server serve) throws IOException {
        serve.configure("checklist", "endpoints: []");
        Lab.await("its table").until(() -> serve.table("checklist").isPresent());
        Reader reader = readerOf(lab, serve);

        assertThat(reader.follow(page("start/production.md"))).contains("WORKER");
        assertThat(reader.folder().resolve("config.jsonl")).content().contains("checklist");
    }

    private static Reader readerWithNothingRunning(Lab lab, HostPort api) throws IOException {
        String http = api.toString();
        String envoy = Ports.free().toString();
        return new Reader(
                lab,
                Map.of(
                        "EVENKEEL_HTTP",
                        http,
                        "EVENKEEL_XDS",
                        Ports.free().toString(),
                        "EVENKEEL_REPORTS",
                        Ports.free().toString(),
                        "EVENKEEL_LISTEN",
                        envoy),
                Map.of(
                        "127.0.0.1:18080",
                        http,
                        "127.0.0.1:10000",
                        envoy,
                        "\\b8081\\b",
                        Integer.toString(Ports.free().port()),
                        "\\b8082\\b",
                        Integer.toString(Ports.free().port()),
                        "\\b8083\\b",
                        Integer.toString(Ports.free().port()),
                        "^envoy ",
                        Peer.ENVOY.program() + " --disable-hot-restart "));
    }

    private static Reader readerOf(Lab lab, Server serve) throws IOException {
        String http = serve.http().toString();
        return new Reader(lab, Map.of("EVENKEEL_HTTP", http), Map.of("127.0.0.1:18080", http));
    }
}
