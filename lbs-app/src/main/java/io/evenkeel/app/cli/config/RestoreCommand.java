package io.evenkeel.app.cli.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOrStoreOptions;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.file.FileTree;
import io.evenkeel.transport.process.Failure;
import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description = {
            "Put a backup's settings in effect, in this store or another.",
            "On a terminal it shows the changes and asks first. Services that the backup lacks stay as they are."
        })
final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The backup; - for standard input.")
    private Path file = Path.of("-");

    @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
    private boolean dryRun;

    @Option(names = "--yes", description = "Do not ask.")
    private boolean yes;

    @Mixin
    private ConfigPrinter output = new ConfigPrinter();

    @Mixin
    private HttpOrStoreOptions server = new HttpOrStoreOptions();

    @Override
    public Integer call() {
        ByteString backup = read();
        try (ApiClient api = server.connect(ConfigRoutes::local)) {
            Console console = dryRun || yes ? null : terminal();
            if (console != null) {
                restore(api, backup, true);
                String answer = console.readLine("Restore? [y/N] ");
                if (answer == null || !answer.strip().matches("(?i)y|yes")) {
                    throw new Failure("nothing was restored");
                }
            }
            return ConfigPrinter.hasErrors(restore(api, backup, dryRun)) ? 1 : 0;
        }
    }

    private JsonNode restore(ApiClient api, ByteString backup, boolean onlyShow) {
        JsonNode answer = api.call("POST", "/v1/config-restore?dry_run=" + onlyShow, backup);
        output.print(answer, () -> {
            answer.path("not_in_backup")
                    .forEach(service -> output.line(service.asText() + ": not in the backup, left as it is"));
            output.outcomes(answer);
        });
        return answer;
    }

    @SuppressWarnings("SystemConsoleNull") // On Java 17, null is the only sign that there is no terminal.
    private static @Nullable Console terminal() {
        return System.console();
    }

    private ByteString read() {
        try (InputStream in = file.toString().equals("-") ? System.in : Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(Backup.MAX_BYTES + 1);
            if (bytes.length > Backup.MAX_BYTES) {
                throw new Failure(file + " is no backup: those have at most " + (Backup.MAX_BYTES >> 20) + " MiB");
            }
            return UnsafeByteOperations.unsafeWrap(bytes);
        } catch (IOException e) {
            throw new Failure("cannot read " + file + ": " + FileTree.reason(e), e);
        }
    }
}
