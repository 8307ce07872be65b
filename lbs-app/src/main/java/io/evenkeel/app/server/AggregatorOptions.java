package io.evenkeel.app.server;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.app.admin.config.DurationFlag;
import io.evenkeel.config.Aggregator;
import io.evenkeel.config.backup.BackupFolder;
import io.evenkeel.config.merge.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the roles that run an aggregator. */
public final class AggregatorOptions {
    @Option(
            names = "--config",
            paramLabel = "DIR",
            description = "A folder of service files, watched for changes. Default: none.")
    private @Nullable Path folder;

    @Option(
            names = "--source",
            paramLabel = "NAME",
            description = "Who these files are from. Aggregators with one source stand in for each other, so give"
                    + " different folders different sources. Default: ${DEFAULT-VALUE}.")
    private String source = Aggregator.DEFAULT_SOURCE;

    @Option(
            names = "--tombstone-time",
            paramLabel = "DURATION",
            converter = DurationFlag.class,
            description = "How long a service keeps its settings after its file is deleted. Default: 7d.")
    private Duration tombstoneTime = Submission.DEFAULT_TOMBSTONE_TIME;

    @Option(
            names = "--backups",
            paramLabel = "DIR",
            description = "Where backups of the configuration go. Default: backups, in the data folder.")
    private @Nullable Path backups;

    @Option(
            names = "--backup-every",
            paramLabel = "DURATION",
            converter = DurationFlag.class,
            description = "How often to back up, if anything has changed. Default: 1h.")
    private Duration backupEvery = Duration.ofHours(1);

    @Option(
            names = "--backups-kept",
            paramLabel = "COUNT",
            description = "How many backups to keep; 0 takes none. Default: ${DEFAULT-VALUE}.")
    private int backupsKept = 48;

    /** Backups go under {@code data}, unless {@code --backups} is given. */
    public Aggregator.Options options(String processName, Path data) {
        if (backupsKept < 0) {
            throw new InvalidValueException("--backups-kept", backupsKept, "0 or more");
        }
        return new Aggregator.Options(
                processName,
                Optional.ofNullable(folder),
                source,
                tombstoneTime,
                backupsKept == 0
                        ? Optional.empty()
                        : Optional.of(
                                new BackupFolder(backups != null ? backups : data.resolve("backups"), backupsKept)),
                backupEvery);
    }

    boolean hasFolder() {
        return folder != null;
    }
}
