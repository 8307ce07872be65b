package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.client.cpu.CpuMeter;
import io.evenkeel.client.cpu.ProcessTree;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Whichever process a file names, across restarts. */
final class PidFile implements MonitoredProcess {
    private final Path file;
    private final OptionalDouble cores;
    private volatile MonitoredProcess current = () -> State.DOWN;

    /** The file is followed only when it is written: the number in a stale one may be given to a stranger. */
    private @Nullable Writing followed;

    private record Writing(FileTime at, long pid) {}

    PidFile(Path file, OptionalDouble cores) {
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
                followed = now;
                current = MonitoredProcess.of(new ProcessTree(Path.of("/"), now.pid), cores);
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
}
