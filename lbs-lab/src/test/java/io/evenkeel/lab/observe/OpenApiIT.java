package io.evenkeel.lab.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.evenkeel.app.cli.role.RoleCommand;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.process.Lifetime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Holds the OpenAPI document, and the manual's table of routes, against a server. */
@ExtendWith(LabExtension.class)
class OpenApiIT {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final SchemaRegistry SCHEMAS = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);
    private static final String ADDRESS = "10.0.0.1:8080";

    private static ServerProcess server;
    private static JsonNode document;

    private final Set<String> answered = new HashSet<>();

    @BeforeAll
    static void start(Lab lab) throws IOException, InterruptedException {
        Lifetime lifetime = new Lifetime();
        lab.own(lifetime::close);
        server = RoleCommand.Serve.start(
                lifetime,
                "--data=" + lab.newPath("data"),
                "--xds=127.0.0.1:0",
                "--reports=127.0.0.1:0",
                "--http=127.0.0.1:0");

        document = new YAMLMapper().readTree(Http.body(Http.get(server.address("--http"), "/openapi.yaml"), 200));
    }

    @Test
    void theDocumentAndTheManualHaveExactlyTheRoutesAndTheirRights() throws IOException {
        Map<String, String> served = server.routes().stream()
                .filter(route -> !route.path().startsWith("/assets/"))
                .collect(Collectors.toMap(
                        route -> route.method() + " " + route.path(),
                        route -> route.right() == null
                                ? "none"
                                : Ascii.toLowerCase(route.right().name())));
        Map<String, String> manual = Pattern.compile("(?m)^\\| `([A-Z]+ /[^`?]*)` \\| (\\w+) \\|")
                .matcher(Files.readString(Path.of("../docs/reference/http.md")))
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2)));

        assertThat(Maps.transformValues(
                        operations(), operation -> operation.path("x-right").asText("none")))
                .containsExactlyInAnyOrderEntriesOf(served);
        assertThat(manual).containsExactlyInAnyOrderEntriesOf(served);
    }

    @Test
    void everyOperationAnswersAsDocumentedAndWithNoOtherField(Lab lab) {
        call("GET /v1/services/{service}", "", 404);
        call("GET /v1/clients?limit=many", "", 400);
        call("POST /v1/config?dry_run", push("interval: 1s"), 200);
        call("POST /v1/config", push("{interval: 200ms, slow_start: 0}"), 200);
        squeeze();
        call(
                "POST /v1/config",
                push("{interval: 200ms, slow_start: 0, zone_affinity: true, strategy: {pid: 50, capacity: 50},"
                        + " split: {label: version, percent: {v2: 5}}, overflow: {to: west}}"),
                200);
        lab.own(new Refuser(server.address("--xds"), "picky", "cart", "no"));
        Lab.await("every figure to be there")
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    call(
                            "POST /v1/reports",
                            Json.write(List.of(report(ADDRESS, 0.5), report("10.0.0.2:8080", 0.4))),
                            202);
                    return peek("/v1/status/cart/" + ADDRESS).has("step")
                            && peek("/v1/status/cart").has("machines_saved")
                            && peek("/v1/clients?refusing").path("total").asInt() == 1;
                });
        call("PUT /v1/services/{service}/drains/{address}", "", 200);
        call("POST /v1/config", push("interval: never"), 200);
        operations().keySet().stream().filter(name -> name.startsWith("GET ")).forEach(name -> call(name, "", 200));
        call("GET /v1/clients?all&names=1", "", 200);
        call("DELETE /v1/services/{service}/drains/{address}", "", 200);
        call("POST /v1/config/{service}/rollback?revision=1", "", 200);
        call("POST /v1/config-restore?dry_run", call("GET /v1/config-backup", "", 200), 200);
        call(
                "POST /v1/config",
                Json.write(Map.of("source", "test", "folders", List.of("services"), "files", List.of())),
                200);
        call("POST /v1/config/{service}/transfer?source=other", "", 200);
        call("DELETE /v1/config/{service}", "", 200);
        call("DELETE /v1/services/{service}?force", "", 200);

        assertThat(answered).containsExactlyInAnyOrderElementsOf(operations().keySet());
    }

    /** Before the split, and before any client refuses anything, since such a service is not squeezed. */
    private void squeeze() {
        String path = "/v1/services/{service}/squeeze";
        String reports = Json.write(List.of(report(ADDRESS, 0.5), report("10.0.0.2:8080", 0.4)));
        Lab.await("a squeeze test to have taken a step")
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    call("POST /v1/reports", reports, 202);
                    JsonNode test = peek("/v1/services/cart/squeeze");
                    if (test.path("phase").asText().matches("none|ended")) {
                        call("POST " + path + "?slowdown=2", "", 201);
                    }
                    return !test.path("steps").isEmpty();
                });
        call("PUT " + path + "?id=another", "", 200);
        call("DELETE " + path, "", 200);
    }

    /** Makes a request, written as the document has it, and checks its parameters, its body and its answer. */
    private String call(String request, String body, int status) {
        List<String> parts = Splitter.on(CharMatcher.anyOf(" ?&")).splitToList(request);
        String name = parts.get(0) + " " + parts.get(1);
        JsonNode operation = operations().get(name);
        assertThat(operation
                        .path("parameters")
                        .valueStream()
                        .map(parameter -> resolve(parameter).path("name").asText()))
                .containsAll(parts.stream()
                        .skip(2)
                        .map(parameter -> parameter.replaceAll("=.*", ""))
                        .toList());
        requireValid(request, operation.at("/requestBody/content/application~1json"), body);

        String target = request.substring(request.indexOf('/'))
                .replace("{service}", "cart")
                .replace("{address}", ADDRESS);
        HttpResponse<String> response = CLIENT.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://" + server.address("--http") + target))
                                .timeout(Lab.PATIENCE)
                                .method(parts.get(0), HttpRequest.BodyPublishers.ofString(body))
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
        Http.body(response, status);
        String type =
                response.headers().firstValue("Content-Type").orElseThrow().replaceAll(";.*", "");
        JsonNode content = resolve(operation.path("responses").path(status < 300 ? "" + status : "default"))
                .path("content")
                .path(type);
        assertThat(content.isObject())
                .as("%s documents %d as %s", name, status, type)
                .isTrue();
        requireValid(request, content, response.body());
        if (status < 300) {
            answered.add(name);
        }
        return response.body();
    }

    private static void requireValid(String request, JsonNode content, String body) {
        if (content.has("schema")) {
            ObjectNode schema = content.get("schema").deepCopy();
            schema.set("$defs", document.at("/components/schemas"));
            JsonNode alone = Http.json(schema.toString().replace("#/components/schemas/", "#/$defs/"));
            close(alone);
            alone.get("$defs").forEach(OpenApiIT::closeParts);
            assertThat(SCHEMAS.getSchema(alone).validate(Http.json(body)))
                    .as("%s: %s", request, body)
                    .isEmpty();
        }
    }

    /** The document leaves room for later fields. Today's server must have none that it lacks. */
    private static void close(JsonNode schema) {
        if (schema instanceof ObjectNode object) {
            closeParts(object.put("unevaluatedProperties", false));
        }
    }

    /** A named schema is closed where it is used, because another may extend it. */
    private static void closeParts(JsonNode schema) {
        schema.path("properties").forEach(OpenApiIT::close);
        schema.path("oneOf").forEach(OpenApiIT::closeParts);
        close(schema.path("items"));
        close(schema.path("additionalProperties"));
    }

    private static Map<String, JsonNode> operations() {
        Map<String, JsonNode> operations = new TreeMap<>();
        document.get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) -> {
                    if (!method.equals("parameters")) {
                        operations.put(Ascii.toUpperCase(method) + " " + path, operation);
                    }
                }));
        return operations;
    }

    private static JsonNode resolve(JsonNode item) {
        return item.has("$ref") ? document.at(item.get("$ref").asText().substring(1)) : item;
    }

    private static JsonNode peek(String path) {
        return Http.json(Http.get(server.address("--http"), path).body());
    }

    private static Map<String, Object> report(String address, double cpu) {
        return Map.of(
                "service", "cart", "address", address, "zone", "a", "cpu", cpu, "inflight", 3, "rps", 1000, "eps", 0);
    }

    private static String push(String yaml) {
        String content = Base64.getEncoder().encodeToString(yaml.getBytes(UTF_8));
        return Json.write(
                Map.of("source", "test", "files", List.of(Map.of("path", "services/cart.yaml", "content", content))));
    }
}
