package io.evenkeel.app.cli.config;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.app.admin.config.InstalledStrategies;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.file.UnreadKey;
import io.evenkeel.db.settings.ConfigJson;
import io.evenkeel.transport.http.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Reads service files as the aggregator would, and needs no server. */
@Command(
        name = "check",
        description = "Validate service files, or folders of them. --format json also prints the effective settings.")
public final class CheckCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", arity = "1..*", description = "A service file, or a folder of them.")
    private List<Path> paths = List.of();

    @Mixin
    private ConfigPrinter output = new ConfigPrinter();

    @Override
    public Integer call() {
        ServiceFileParser parser = InstalledStrategies.parser();
        List<ServiceFile> files = ServiceFile.withClashes(
                GivenFiles.of(paths).files().stream().map(parser::parse).toList());
        long broken = files.stream().filter(file -> file.config() == null).count();
        output.print(json(files, broken == 0), () -> {
            files.forEach(file -> file.problems().forEach(problem -> output.error(problem.describe(file.path()))));
            files.forEach(file -> file.unread().forEach(key -> output.error(key.describe(file.path()))));
            String total = Formats.count(files.size(), "service file");
            if (broken == 0) {
                output.line("Checked " + total + ": no errors");
            } else {
                output.error("Checked " + total + ": errors in " + broken);
            }
        });
        return broken == 0 ? 0 : 1;
    }

    private static ObjectNode json(List<ServiceFile> files, boolean valid) {
        ObjectNode json = Json.MAPPER.createObjectNode().put("valid", valid);
        ArrayNode services = json.putArray("services");
        ArrayNode errors = json.putArray("errors");
        ArrayNode warnings = json.putArray("warnings");
        for (ServiceFile file : files) {
            if (file.config() != null) {
                services.add(ConfigJson.write(file.config()));
            }
            for (Problem problem : file.problems()) {
                errors.addObject()
                        .put("file", file.path())
                        .<ObjectNode>setAll(Json.MAPPER.<ObjectNode>valueToTree(problem))
                        .put("error", problem.message());
            }
            for (UnreadKey key : file.unread()) {
                warnings.addObject().put("file", file.path()).setAll(Json.MAPPER.<ObjectNode>valueToTree(key));
            }
        }
        return json;
    }
}
