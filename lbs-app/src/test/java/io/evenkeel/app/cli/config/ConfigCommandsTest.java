package io.evenkeel.app.cli.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.testkit.StoreCluster;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.http.Router;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigCommandsTest {
    private record Result(int status, String out, String err) {}

    @TempDir
    private Path folder;

    @Test
    void checkReportsTheErrorsOfEveryFileAndNamesBothClaimsOnAService() throws IOException {
        Files.writeString(folder.resolve("cart.yaml"), "interval: 1s");
        Files.writeString(folder.resolve("copy.yaml"), "service: cart");
        Files.writeString(folder.resolve("search.yml"), "\nstrategy: pdi\ninterval: 5");
        Result result = run("", "check", folder.toString(), folder + "/cart.yaml", folder + "/missing");
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err().replace(folder + "/", "")).isEqualTo("""
                copy.yaml:1: service: got "cart", expected one file for each service, but cart.yaml claims it too
                search.yml:2: strategy: got "pdi", expected one of capacity, pid, round_robin, static; did you mean "pid"?
                search.yml:3: interval: got "5", expected a duration with a unit, such as 500ms, 5s, 1m30s, 2h or 7d; \
                did you mean "5s"?
                missing:1: got "no such file or folder", expected something readable
                Checked 4 service files: errors in 3
                """);
    }

    @Test
    void checkPrintsEffectiveSettingsAndErrorsAsJson() throws IOException {
        Files.writeString(folder.resolve("cart.yaml"), "interval: 1s");
        assertThat(run("", "check", folder.toString()).status()).isZero();
        Files.writeString(folder.resolve("search.yml"), "\nstrategy: pdi");
        JsonNode json = Json.MAPPER.readTree(
                run("", "check", "--format", "json", folder.toString()).out());
        assertThat(json.at("/services/0/slow_start").asText()).isEqualTo("12s");
        assertThat(json.at("/errors/0/line").asInt()).isEqualTo(2);
        assertThat(json.at("/errors/0/suggestion").asText()).isEqualTo("pid");
    }

    @Test
    void aServerThatIsNamedIsAskedThoughTheEnvironmentNamesAStore() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "127.0.0.1:" + deaf.getLocalPort();
            for (String command : List.of("config show", "config rollback cart", "drain cart 10.0.0.1:80")) {
                assertThat(run("etcd://" + address, (command + " --http " + address).split(" "))
                                .err())
                        .contains("http://" + address)
                        .doesNotContain("routing DB");
            }
        }
    }

    @Test
    void whatIsPushedAndRolledBackOnZooKeeperIsRestoredOnEtcd() throws IOException {
        Path services = Files.createDirectory(folder.resolve("services"));
        Path backup = folder.resolve("backup.jsonl");
        try (StoreCluster zookeeper = StoreCluster.zookeeper(1);
                StoreCluster etcd = StoreCluster.etcd(1)) {
            String from = zookeeper.address();
            assertThat(run(from, "config", "push", services.toString()).err()).contains("--allow-empty");
            Files.writeString(services.resolve("cart.yaml"), "subset: 10");
            assertThat(run(from, "config", "push", services.toString()).status())
                    .isZero();
            Files.writeString(services.resolve("cart.yaml"), "subset: 20");
            Files.writeString(services.resolve("search.yaml"), "subset: many");
            Result pushed = run(from, "config", "push", services.toString());
            assertThat(pushed.status()).isEqualTo(1);
            assertThat(pushed.out()).contains("- subset: 10", "+ subset: 20", "1 changed, 1 refused");
            assertThat(run(from, "config", "rollback", "cart").out()).contains("+ subset: 10");
            assertThat(run(from, "config", "backup", backup.toString()).status())
                    .isZero();

            String to = etcd.address();
            Path damaged = Files.writeString(
                    folder.resolve("damaged"), Files.readString(backup).replace("\"subset\":10", "\"subset\":11"));
            assertThat(run(to, "config", "restore", "--yes", damaged.toString()).err())
                    .contains("wrong checksum");
            assertThat(run(to, "config", "restore", "--yes", backup.toString()).out())
                    .contains("cart: created, revision 3");
            assertThat(run(to, "config", "history", "cart").out())
                    .contains("rollback to 1")
                    .isEqualTo(run(from, "config", "history", "cart").out());
            String shown = run(to, "config", "show", "cart").out();
            assertThat(shown).contains("held until its file changes", "subset: 10");
            assertThat(run(
                                    "",
                                    "check",
                                    Files.writeString(folder.resolve("shown.yaml"), shown)
                                            .toString())
                            .status())
                    .isZero();
        }
    }

    @Test
    void theApiShowsWhyAFileWasRefusedAndNamesTheFieldOfABadRequest() throws Exception {
        try (RoutingDb db = RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry())) {
            Router router = new Router(ConfigRoutes.local(db));
            // The content is "x: 1".
            String push = "{'source': 'a', 'files': [{'path': 'cart.yaml', 'content': 'eDogMQ=='}]}";
            assertThat(call(router, "POST", "/v1/config?dry-run", push, 400).toString())
                    .contains("dry-run", "dry_run");
            call(router, "GET", "/v1/config/cart", "", 404);
            call(router, "POST", "/v1/config", push, 200);
            JsonNode cart = call(router, "GET", "/v1/config/cart", "", 200);
            assertThat(cart.path("revision").asInt(-1)).isZero();
            assertThat(cart.at("/config/interval").asText()).isEqualTo("5s");
            assertThat(cart.path("error").asText()).startsWith("cart.yaml:1:");
            assertThat(cart.path("tombstoned_until").isNull()).isTrue();
            assertThat(call(router, "GET", "/v1/config/crat", "", 404).toString())
                    .contains("did you mean cart");

            Map.of(
                            "{",
                            "body",
                            "[]",
                            "source",
                            "{'source': 'a', 'folders': ['']}",
                            "files",
                            push.replace("'files'", "'dry_run': true, 'files'"),
                            "body",
                            push.replace("eDogMQ==", "x: 1"),
                            "files[0].content")
                    .forEach((body, field) -> assertThat(call(router, "POST", "/v1/config", body, 400)
                                    .path("field")
                                    .asText())
                            .isEqualTo(field));
        }
    }

    private static JsonNode call(Router router, String method, String uri, String body, int status) {
        ApiResponse response =
                router.match(method, uri).run(Caller.UNRESTRICTED, ByteString.copyFromUtf8(body.replace('\'', '"')));
        assertThat(response.status()).as(response.body().toStringUtf8()).isEqualTo(status);
        try {
            return Json.MAPPER.readTree(response.body().newInput());
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static Result run(String store, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Evenkeel.commandLine(Map.of("EVENKEEL_STORE", store))
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new Result(status, out.toString(), err.toString());
    }
}
