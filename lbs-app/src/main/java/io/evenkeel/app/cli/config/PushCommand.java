package io.evenkeel.app.cli.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.admin.config.DurationFlag;
import io.evenkeel.app.admin.config.PushBody;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOrStoreOptions;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.transport.process.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "push",
        description = {
            "Apply service files, as a pipeline would.",
            "Valid files apply even if others are refused, and the exit status is then 1. A file that this source"
                    + " pushed from one of these folders before, and that is gone now, leaves a tombstone."
        })
final class PushCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", arity = "1..*", description = "A service file, or a folder of them.")
    private List<Path> paths = List.of();

    @Option(
            names = "--source",
            paramLabel = "NAME",
            description = "Who these files are from. Give each pipeline its own. Default: ${DEFAULT-VALUE}.")
    private String source = "push";

    @Option(
            names = "--tombstone-time",
            paramLabel = "DURATION",
            converter = DurationFlag.class,
            description = "How long a service keeps its settings after its file is deleted. Default: 7d.")
    private Duration tombstoneTime = Submission.DEFAULT_TOMBSTONE_TIME;

    @Option(names = "--allow-empty", description = "Push a folder that has no service files.")
    private boolean allowEmpty;

    @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
    private boolean dryRun;

    @Mixin
    private ConfigPrinter output = new ConfigPrinter();

    @Mixin
    private HttpOrStoreOptions server = new HttpOrStoreOptions();

    @Override
    public Integer call() {
        Submission.requireSource("--source", source);
        for (Path path : paths) {
            if (Files.notExists(path)) {
                throw new Failure(path + ": no such file or folder; nothing was pushed");
            }
        }
        GivenFiles given = GivenFiles.of(paths);
        for (String folder : given.folders()) {
            if (!allowEmpty
                    && given.files().stream().noneMatch(file -> file.path().startsWith(folder))) {
                throw new Failure("there is no .yaml or .yml file in " + (folder.isEmpty() ? "this folder" : folder)
                        + "; to tombstone all that was pushed from there, add --allow-empty");
            }
        }
        try (ApiClient api = server.connect(ConfigRoutes::local)) {
            JsonNode answer = api.call(
                    "POST",
                    "/v1/config?dry_run=" + dryRun,
                    PushBody.write(source, tombstoneTime, given.folders(), given.files()));
            output.print(answer, () -> output.outcomes(answer));
            return ConfigPrinter.hasErrors(answer) ? 1 : 0;
        }
    }
}
