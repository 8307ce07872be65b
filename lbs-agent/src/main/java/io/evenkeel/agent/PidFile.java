package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.Address;
import io.evenkeel.client.cpu.CpuMeter;
import io.evenkeel.client.cpu.ProcessTree;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Whichever process a file names, across restarts. */
final class PidFile implements MonitoredProcess {
    /** Some file systems keep times this coarsely. */
    private static final Duration STAMP_RESOLUTION = Duration.ofSeconds(2);

    private final Path file;
    private final OptionalDouble cores;
    private final Address address;
    private volatile MonitoredProcess current = () -> State.DOWN;

    /** The file is followed only when it is written: the number in a stale one may be given to a stranger. */
    private @Nullable Writing followed;

    private record Writing(FileTime at, long pid) {}

    PidFile(Path file, OptionalDouble cores, Address address) {
        this.address = address;
        this.file = file;
        this.cores = cores;
    }

    @Override
    public State state() {
        try (InputStream in = Files.newInputStream(file)) {
            Writing now = new Writing(
                    Files.getLastModifiedTime(file),
                    Long.parseLong(new String(in.readNBytes(64), UTF_8)
                            .lines()
                            .findFirst()
                            .orElse("")
                            .strip()));
            if (!now.equals(followed)) {
                boolean stale = followed == null && predatesItsProcess(now);
                followed = now;
                current = stale
                        ? unmeasured(now.pid)
                        : MonitoredProcess.of(new ProcessTree(Path.of("/"), now.pid), cores);
            }
        } catch (IOException | NumberFormatException e) {
            // The file is missing, half written or stale, as it is during a restart. The last process decides.
        }
        return current.state() == State.RUNNING ? State.RUNNING : State.DOWN;
    }

    @Override
    public String instance() {
        return current.instance();
    }

    @Override
    public CpuMeter.@Nullable Usage cpu() throws IOException {
        return current.cpu();
    }

    /** As after a reboot, when the file is left and another program has been given its number. */
    private static boolean predatesItsProcess(Writing writing) {
        return ProcessHandle.of(writing.pid)
                .flatMap(process -> process.info().startInstant())
                .filter(writing.at.toInstant().plus(STAMP_RESOLUTION)::isBefore)
                .isPresent();
    }

    /** A clock that was set forward looks the same, and must not take a live server out. So its port decides. */
    private MonitoredProcess unmeasured(long pid) {
        MonitoredProcess unknown = new MonitoredProcess() {
            @Override
            public State state() {
                return State.RUNNING;
            }

            @Override
            public CpuMeter.Usage cpu() throws IOException {
                throw new IOException(file + " is older than the process " + pid
                        + " that it names, which may be another program; write the server's number to it again");
            }
        };
        return new ProbedProcess(unknown, address);
    }
}
