package io.evenkeel.app.cli.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Names;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.app.cli.TextTable;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOrStoreOptions;
import io.evenkeel.config.admin.Diff;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.transport.process.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code evenkeel config}. The commands that are one request and its printing stand here as methods. */
@Command(
        name = "config",
        description = "Manage the stored configuration.",
        subcommands = {PushCommand.class, BackupCommand.class, RestoreCommand.class})
public final class ConfigCommand extends PrintingCommand {

    @Command(description = "Show a service's effective settings, or list every service.")
    void show(
            @Parameters(paramLabel = "SERVICE", arity = "0..1") Optional<String> service,
            @Mixin ConfigPrinter output,
            @Mixin HttpOrStoreOptions server) {
        JsonNode answer = call(server, "GET", service.map(ConfigCommand::uri).orElse("/v1/config"));
        output.print(answer, () -> {
            if (service.isEmpty()) {
                list(answer.path("services"), output);
                return;
            }
            output.line("# revision " + answer.path("revision") + ", " + origin(answer) + "; " + state(answer));
            answer.path("error").asText("").lines().forEach(line -> output.line("# " + line));
            answer.path("config").forEachEntry((key, value) -> {
                if (key.equals("endpoints") && !value.isEmpty()) {
                    output.line("endpoints:");
                    value.forEach(endpoint -> output.line("  - " + Diff.flow(endpoint)));
                } else if (value.valueStream().anyMatch(JsonNode::isObject)) {
                    output.line(key + ":");
                    value.forEachEntry((inner, part) -> output.line("  " + inner + ": " + Diff.flow(part)));
                } else {
                    output.line(key + ": " + Diff.flow(value));
                }
            });
        });
    }

    @Command(description = "Show a service's revisions, newest first, with what each changed.")
    void history(
            @Parameters(paramLabel = "SERVICE") String service,
            @Mixin ConfigPrinter output,
            @Mixin HttpOrStoreOptions server) {
        JsonNode answer = call(server, "GET", uri(service) + "/history");
        output.print(
                answer,
                () -> answer.path("revisions").forEach(revision -> {
                    output.line("revision " + revision.path("revision") + "  "
                            + revision.path("time").asText() + "  "
                            + revision.path("source").asText() + ": "
                            + revision.path("cause").asText());
                    output.diff(revision.path("diff"));
                }));
    }

    @Command(description = "Put a service's earlier settings back. They hold until its file next changes.")
    void rollback(
            @Parameters(paramLabel = "SERVICE") String service,
            @Parameters(paramLabel = "REVISION", arity = "0..1", description = "Default: the one before the current.")
                    Optional<Long> revision,
            @Mixin ConfigPrinter output,
            @Mixin HttpOrStoreOptions server) {
        long target = revision.orElseGet(() -> previous(service, server));
        JsonNode answer = call(server, "POST", uri(service) + "/rollback?revision=" + target);
        output.print(answer, () -> {
            output.line(service
                    + (answer.path("effect").asText().equals("changed")
                            ? " is back on the settings of revision " + target + ", as revision "
                                    + answer.path("revision") + ", until its file changes"
                            : " already has the settings of revision " + target));
            output.diff(answer.path("diff"));
        });
    }

    @Command(description = "End a service's tombstone now. Its history goes too, and the defaults apply.")
    void purge(
            @Parameters(paramLabel = "SERVICE") String service,
            @Mixin ConfigPrinter output,
            @Mixin HttpOrStoreOptions server) {
        JsonNode answer = call(server, "DELETE", uri(service));
        output.print(
                answer,
                () -> output.line(
                        answer.path("effect").asText().equals("removed")
                                ? "Purged " + service
                                : "No settings are stored for " + service));
    }

    @Command(description = "Hand a service to another source, with no gap in its settings.")
    void transfer(
            @Parameters(paramLabel = "SERVICE") String service,
            @Parameters(paramLabel = "SOURCE") String source,
            @Mixin ConfigPrinter output,
            @Mixin HttpOrStoreOptions server) {
        JsonNode answer =
                call(server, "POST", uri(service) + "/transfer?source=" + Submission.requireSource("source", source));
        output.print(answer, () -> output.line(service + " now belongs to source " + source));
    }

    @Command(description = "Print the JSON Schema of service files, for editors.")
    void schema() {
        out().println(ServiceFileParser.schema().strip());
    }

    /** A second bare rollback would undo the first, which is never what someone in a hurry means. */
    private static long previous(String service, HttpOrStoreOptions server) {
        JsonNode current = call(server, "GET", uri(service));
        if (current.path("held").asBoolean()) {
            throw new Failure(service + " is already rolled back; name a revision from `evenkeel config history`");
        }
        if (current.path("revision").asLong() < 2) {
            throw new Failure(service + " has no earlier revision");
        }
        return current.path("revision").asLong() - 1;
    }

    private static void list(JsonNode services, ConfigPrinter output) {
        TextTable table = new TextTable("SERVICE", "REVISION", "SOURCE", "STATE");
        for (JsonNode service : services) {
            table.add(
                    service.path("service").asText(),
                    service.path("revision").asText(),
                    service.path("source").asText(""),
                    state(service));
        }
        output.line(table.toString());
    }

    private static String origin(JsonNode service) {
        return service.hasNonNull("source")
                ? "from " + service.path("file").asText() + " of source "
                        + service.path("source").asText()
                : "the defaults";
    }

    private static String state(JsonNode service) {
        List<String> notes = new ArrayList<>();
        if (service.hasNonNull("error")) {
            notes.add("a file is refused");
        }
        if (service.path("held").asBoolean()) {
            notes.add("held until its file changes");
        }
        if (service.hasNonNull("tombstoned_until")) {
            notes.add("tombstoned until " + service.path("tombstoned_until").asText());
        }
        return notes.isEmpty() ? "ok" : String.join(", ", notes);
    }

    private static String uri(String service) {
        return "/v1/config/" + Names.requireName("service", service);
    }

    private static JsonNode call(HttpOrStoreOptions server, String method, String uri) {
        try (ApiClient api = server.connect(ConfigRoutes::local)) {
            return api.call(method, uri, ByteString.EMPTY);
        }
    }
}
