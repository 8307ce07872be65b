package io.evenkeel.lab.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Opens what release 0.1.0 stored, and finds everything that it answered then: every setting, history, a rollback, a
 * refusal, a tombstone, a drain and learned weights. {@code make-fixtures.py} beside the fixtures says how they were made.
 */
@ExtendWith(LabExtension.class)
class StoredByReleaseIT {
    private static final Path FIXTURES =
            Path.of("src/test/resources/io/evenkeel/lab/upgrade/0.1.0").toAbsolutePath();

    /** Its folder is empty. With the fixtures' own source, it would take their files for deleted. */
    private static final String OTHER_SOURCE = "--source=other";

    @Test
    void aDataFolderOpensWhole(Lab lab) throws IOException {
        Path data = unzip(FIXTURES.resolve("data.zip"), lab.newPath("data"));

        Server serve = Server.start(lab, "serve", "--data", data.toString(), OTHER_SOURCE);

        assertSettings(serve, answers("data"));
        assertTables(serve, answers("data"));
    }

    @Test
    void anEtcdStoreOpensWhole(Lab lab) throws IOException {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        for (String pair : Files.readAllLines(FIXTURES.resolve("etcd.jsonl"))) {
            Http.body(Http.post(new HostPort("127.0.0.1", etcd.port(0)), "/v3/kv/put", pair), 200);
        }

        Server serve = Server.start(lab, "serve", "--store", etcd.address(), OTHER_SOURCE);

        assertSettings(serve, answers("etcd"));
        assertTables(serve, answers("etcd"));
    }

    /** A backup holds no tables, and no word of a refused file. */
    @Test
    void aBackupRestoresWhole(Lab lab) throws IOException {
        Server serve = Server.start(lab, "serve", OTHER_SOURCE);

        Product.Outcome restore = Product.run(
                lab,
                "config",
                "restore",
                FIXTURES.resolve("backup.jsonl").toString(),
                "--yes",
                "--http=" + serve.http());

        assertThat(restore.status()).isZero();
        JsonNode answers = answers("data");
        answers.findParents("error").forEach(service -> ((ObjectNode) service).putNull("error"));
        assertSettings(serve, answers);
    }

    private static void assertSettings(Server serve, JsonNode answers) {
        assertThat(answers.at("/~1v1~1config/services")).hasSize(7);
        answers.forEachEntry((path, then) -> {
            if (path.startsWith("/v1/config")) {
                assertHolds(path, get(serve, path), then);
            }
        });
    }

    private static void assertTables(Server serve, JsonNode answers) {
        for (String path : List.of("/v1/services/listed", "/v1/services/learned")) {
            JsonNode then = answers.path(path);
            then.path("endpoints")
                    .forEach(endpoint ->
                            ((ObjectNode) endpoint).retain("address", "hostname", "zone", "labels", "weight"));
            ((ObjectNode) then).retain("service", "endpoints", "drained");
        }
        // Until the new owner has run some rounds, the tables say nothing of what it has read.
        Lab.await("rounds").until(() -> serve.metric("evenkeel_round_time_seconds_count") > 20);
        for (String path : List.of("/v1/services/listed", "/v1/services/learned")) {
            assertHolds(path, get(serve, path), answers.path(path));
        }

        Http.body(Http.call("DELETE", serve.http(), "/v1/services/listed/drains/127.0.0.1:3"), 200);
        Lab.await("the drain to be lifted").until(() -> serve.weights("listed").get("127.0.0.1:3") > 0);
    }

    /** A later build may add keys to an answer, and may change nothing else. */
    private static void assertHolds(String place, JsonNode now, JsonNode then) {
        if (then.isObject()) {
            assertThat(now.isObject()).as(place).isTrue();
            then.forEachEntry((key, value) -> assertHolds(place + "." + key, now.path(key), value));
        } else if (then.isArray()) {
            assertThat(now).as(place).hasSameSizeAs(then);
            for (int i = 0; i < then.size(); i++) {
                assertHolds(place + "[" + i + "]", now.path(i), then.path(i));
            }
        } else {
            assertThat(now).as(place).isEqualTo(then);
        }
    }

    private static JsonNode answers(String store) throws IOException {
        return Http.json(Files.readString(FIXTURES.resolve(store + "-answers.json")));
    }

    private static JsonNode get(Server serve, String path) {
        return Http.json(Http.body(Http.get(serve.http(), path), 200));
    }

    private static Path unzip(Path archive, Path folder) throws IOException {
        try (ZipFile zip = new ZipFile(archive.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                Path file = folder.resolve(entry.getName());
                if (!entry.isDirectory()) {
                    Files.createDirectories(file.getParent());
                    Files.copy(zip.getInputStream(entry), file);
                }
            }
        }
        return folder;
    }
}
