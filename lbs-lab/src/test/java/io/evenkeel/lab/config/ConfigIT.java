package io.evenkeel.lab.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What a service's owner does to a file, and what the routing table makes of it. */
@ExtendWith(LabExtension.class)
class ConfigIT {
    private static final String FIRST = "127.0.0.1:1";
    private static final String SECOND = "127.0.0.1:2";

    @Test
    void anEditAppliesWithoutLosingLearnedWeights(Server serve) {
        String service = "config-live";
        String keys = "interval: 100ms\nexpire_after: 10m\n";
        serve.configure(service, keys);
        Lab.await("uneven weights").until(() -> {
            serve.report(List.of(
                    Map.of("service", service, "address", FIRST, "cpu", 0.55),
                    Map.of("service", service, "address", SECOND, "cpu", 0.45)));
            return serve.weights(service).getOrDefault(SECOND, 0) > 12_000;
        });
        var last = new AtomicReference<JsonNode>();
        JsonNode before = Lab.await("the table to rest")
                .during(Duration.ofSeconds(1))
                .until(() -> version(serve, service), version -> version.equals(last.getAndSet(version)));
        Map<String, Integer> learned = serve.weights(service);

        serve.configure(service, keys.replace("100ms", "200ms") + "picker: p2c\nmetrics: cpu");

        Lab.await("the edit to be published")
                .until(() -> !version(serve, service).equals(before));
        assertThat(config(serve, service).at("/config/picker").asText()).isEqualTo("p2c");
        assertThat(serve.weights(service)).isEqualTo(learned);
    }

    @Test
    void aConfigMapsSwapOfLinksIsOneRevision(Server serve) throws IOException {
        String service = "config-map";
        Path mount = Files.createDirectory(Path.of(serve.flag("--config"), "mounted"));
        Path name = Path.of(service + ".yaml");
        Files.createSymbolicLink(mount.resolve(name), Path.of("..data").resolve(name));
        for (int revision = 1; revision <= 2; revision++) {
            // In the kubelet's order: write beside, rename the link, remove the old.
            Path payload = Files.createDirectory(mount.resolve("..payload-" + revision));
            Files.writeString(payload.resolve(name), weighted(revision));
            Path link = Files.createSymbolicLink(mount.resolve("..data_tmp"), payload.getFileName());
            Files.move(link, mount.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
            Files.deleteIfExists(mount.resolve("..payload-" + (revision - 1)).resolve(name));
            awaitRatio(serve, service, revision);
            assertThat(config(serve, service).path("revision").asInt()).isEqualTo(revision);
            assertThat(config(serve, service).path("error").isNull()).isTrue();
        }
    }

    @Test
    void aDeletedFileLeavesATombstoneUntilItReturnsOrIsPurged(Lab lab, Server serve) throws IOException {
        String service = "config-tombstone";
        Path file = Path.of(serve.flag("--config"), service + ".yaml");
        serve.configure(service, weighted(3));
        awaitRatio(serve, service, 3);

        Files.delete(file);
        awaitTombstone(serve, service, true);
        awaitRatio(serve, service, 3);
        serve.configure(service, weighted(3));
        awaitTombstone(serve, service, false);
        assertThat(config(serve, service).path("revision").asInt()).isEqualTo(1);

        Files.delete(file);
        awaitTombstone(serve, service, true);
        assertThat(Product.run(
                                lab,
                                "config",
                                "purge",
                                service,
                                "--http",
                                serve.http().toString())
                        .out())
                .contains("Purged");
        assertThat(config(serve, service).at("/config/strategy").asText()).isEqualTo("pid");
    }

    @Test
    void lastGoodSettingsAndARollbackHoldAcrossARestartUntilTheirFilesChange(Lab lab) {
        Server serve = Server.start(lab, "serve");
        for (int ratio = 2; ratio <= 3; ratio++) {
            serve.configure("broken", weighted(ratio));
            serve.configure("undone", weighted(ratio));
            awaitRatio(serve, "broken", ratio);
            awaitRatio(serve, "undone", ratio);
        }
        serve.configure("broken", weighted(4) + "intreval: 1s");
        assertThat(Product.run(
                                lab,
                                "config",
                                "rollback",
                                "undone",
                                "--http",
                                serve.http().toString())
                        .out())
                .contains("back on the settings of revision 1");
        awaitRatio(serve, "undone", 2);
        Lab.await("the refusal").until(() -> serve.metric("evenkeel_config_refused{service=\"broken\"}") == 1);

        serve.restart();

        assertThat(config(serve, "broken").path("error").asText())
                .contains("broken.yaml:3", "did you mean \"interval\"");
        assertThat(config(serve, "broken").at("/config/endpoints/0/weight").asInt())
                .isEqualTo(3);
        assertThat(config(serve, "undone").at("/config/endpoints/0/weight").asInt())
                .isEqualTo(2);
        awaitRatio(serve, "broken", 3);
        serve.configure("broken", weighted(4));
        serve.configure("undone", weighted(4));
        awaitRatio(serve, "broken", 4);
        awaitRatio(serve, "undone", 4);
        assertThat(config(serve, "broken").path("error").isNull()).isTrue();
    }

    static JsonNode config(Server server, String service) {
        return Http.json(Http.body(Http.get(server.http(), "/v1/config/" + service), 200));
    }

    static void awaitRevision(Server server, String service, int revision) {
        Lab.await("revision " + revision)
                .until(() -> Http.json(Http.get(server.http(), "/v1/config/" + service)
                                        .body())
                                .path("revision")
                                .asInt()
                        == revision);
    }

    private static String weighted(int ratio) {
        return "strategy: static\nendpoints: [{address: '" + FIRST + "', weight: " + ratio + "}, '" + SECOND + "']\n";
    }

    private static JsonNode version(Server serve, String service) {
        return serve.table(service).orElseThrow().path("version");
    }

    private static void awaitRatio(Server serve, String service, int ratio) {
        Lab.await(service + " to have weights " + ratio + ":1")
                .until(
                        () -> serve.weights(service),
                        weights -> weights.size() == 2
                                && Math.abs(weights.get(FIRST) - ratio * weights.get(SECOND)) <= ratio);
    }

    private static void awaitTombstone(Server serve, String service, boolean present) {
        Lab.await("the tombstone").until(() -> config(serve, service).hasNonNull("tombstoned_until") == present);
    }
}
