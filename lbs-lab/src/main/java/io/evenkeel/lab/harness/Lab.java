package io.evenkeel.lab.harness;

import com.google.common.io.Closer;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** One experiment: a folder for its files and logs, and everything that was started for it. Safe for several threads. */
public final class Lab implements Closeable {
    /** How long anything may take. It is long because it only ends a run that has already failed. */
    public static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Path folder;
    private final Closer owned = Closer.create();
    private final List<Program> programs = new CopyOnWriteArrayList<>();
    private final AtomicInteger names = new AtomicInteger();

    /** The folder is left behind, for its logs. */
    public Lab(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder).toAbsolutePath();
    }

    /** Waits for a condition, which is checked on the caller's thread. */
    public static ConditionFactory await(String what) {
        return Awaitility.await(what)
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    /** A path in the lab's folder that nothing has yet, such as {@code 3-envoy.json}. */
    public Path newPath(String name) {
        return folder.resolve(names.incrementAndGet() + "-" + name);
    }

    public Path newFile(String name, String content) {
        try {
            return Files.writeString(newPath(name), content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts any program, in the lab's folder. */
    public Program start(String name, Map<String, String> environment, List<String> command) {
        return own(new Program(newPath(name + ".log"), environment, command, Program.Output.LOGGED));
    }

    /** Like {@link #start}, for a program whose standard output the caller reads. */
    public Program converse(String name, Map<String, String> environment, List<String> command) {
        return own(new Program(newPath(name + ".log"), environment, command, Program.Output.PIPED));
    }

    /** Has the lab close something of yours. The last thing owned is closed first. */
    @CanIgnoreReturnValue
    public synchronized <T extends Closeable> T own(T resource) {
        if (resource instanceof Program program) {
            programs.add(program);
        }
        return owned.register(resource);
    }

    /** The end of every program's log, for the report of a failure. */
    public String logs() {
        return programs.stream().map(Program::tail).collect(Collectors.joining());
    }

    @Override
    public synchronized void close() throws IOException {
        owned.close();
    }
}
