package io.evenkeel.app.cli.config;

import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.HttpOrStoreOptions;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.backup.BackupFolder;
import io.evenkeel.config.file.FileTree;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Save every service's settings and history.")
final class BackupCommand extends PrintingCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", arity = "0..1", description = "Where to. Default: standard output.")
    private Path file = Path.of("-");

    @Mixin
    private HttpOrStoreOptions server = new HttpOrStoreOptions();

    @Override
    public Integer call() {
        byte[] bytes;
        try (ApiClient api = server.connect(ConfigRoutes::local)) {
            bytes = api.download("/v1/config-backup").toByteArray();
        }
        Backup backup = Backup.decode(bytes);
        try {
            write(bytes);
        } catch (IOException e) {
            throw new Failure("cannot write " + file + ": " + FileTree.reason(e), e);
        }

        err().println("Backed up " + Formats.count(backup.services().size(), "service"));
        backup.unreadable().forEach(service -> err().println("Left out " + service + ", which cannot be read"));
        return backup.unreadable().isEmpty() ? 0 : 1;
    }

    private void write(byte[] bytes) throws IOException {
        if (file.toString().equals("-")) {
            // Bytes, so that the locale's encoding cannot spoil the checksum.
            System.out.write(bytes);
            if (System.out.checkError()) {
                throw new IOException("standard output is closed or full");
            }
        } else if (Files.isSymbolicLink(file) || (Files.exists(file) && !Files.isRegularFile(file))) {
            // A rename would replace the link, pipe or device itself.
            Files.write(file, bytes);
        } else {
            BackupFolder.write(file, bytes);
        }
    }
}
