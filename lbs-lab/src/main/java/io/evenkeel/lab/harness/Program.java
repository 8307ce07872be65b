package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** A child process that can be killed, paused and started again. Its log runs on across restarts. */
public final class Program implements Closeable {
    private static final int TAIL_LINES = 40;

    /** Where standard output goes. Standard error always goes to the log. */
    enum Output {
        LOGGED,
        PIPED
    }

    static {
        // An interrupted run closes no lab.
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
    }

    private final Path log;
    private final ProcessBuilder builder;
    private volatile Process process;

    Program(Path log, Map<String, String> environment, List<String> command, Output output) {
        this.log = log;
        builder = new ProcessBuilder(command)
                .directory(log.resolveSibling(".").toFile())
                .redirectError(Redirect.appendTo(log.toFile()))
                .redirectOutput(output == Output.PIPED ? Redirect.PIPE : Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(Program::isDevelopersOwn);
        builder.environment().putAll(environment);
        process = start(builder);
    }

    /** Variables that would point a child somewhere else, or make a JVM announce them. */
    private static boolean isDevelopersOwn(String variable) {
        return Ascii.toUpperCase(variable).matches("(EVENKEEL|GRPC|KUBERNETES)_.*|.*_PROXY|.*JAVA(_TOOL)?_OPTIONS");
    }

    /** SIGKILL, and waits for the end. */
    public void kill() {
        process.destroyForcibly();
        awaitExit();
    }

    /** SIGTERM, and waits for the exit status. */
    @CanIgnoreReturnValue
    public int stop() {
        signal("TERM");
        return awaitExit();
    }

    /** SIGSTOP: the process keeps its sockets, and answers on none of them. */
    public void pause() {
        signal("STOP");
    }

    public void resume() {
        signal("CONT");
    }

    /** Runs the same command again, after killing the process if it still lives. */
    public void restart() {
        kill();
        process = start(builder);
    }

    @CanIgnoreReturnValue
    public int awaitExit() {
        return exitStatus(process);
    }

    /** Lets a wait end at once, with the cause, when the program that it waits for has died. */
    public void requireAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException("exited with status " + process.exitValue() + "\n" + tail());
        }
    }

    public long pid() {
        return process.pid();
    }

    /** Writes a line to its standard input. */
    public void tell(String line) {
        try {
            process.outputWriter(UTF_8).append(line).append('\n').flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String log() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Process process() {
        return process;
    }

    String tail() {
        List<String> lines = log().lines().toList();
        List<String> last = lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size());
        return lines.isEmpty() ? "" : "---- " + log + "\n" + String.join("\n", last) + "\n";
    }

    @Override
    public void close() {
        kill();
    }

    /** Java can send only SIGTERM and SIGKILL. The shell's kill is there even where procps is not. */
    private void signal(String name) {
        requireAlive();
        if (exitStatus(start(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()))) != 0) {
            throw new IllegalStateException("cannot send SIG" + name + " to " + builder.command());
        }
    }

    private int exitStatus(Process running) {
        try {
            Uninterruptibles.getUninterruptibly(running.onExit(), Lab.PATIENCE);
            return running.exitValue();
        } catch (ExecutionException | TimeoutException e) {
            throw new IllegalStateException(builder.command() + " did not end\n" + tail(), e);
        }
    }

    private static Process start(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
