package io.evenkeel.lab.realservers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.io.MoreFiles;
import com.google.common.io.Resources;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.performance.Usage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A Gunicorn or Node server at an address of its own. It knows nothing of Evenkeel. */
final class WebServer {
    final Machine machine;
    final HostPort address = Ports.free();
    final Path pidFile;

    private final Path faultFile;
    private final Program program;

    /** Listed once, since finding descendants reads all of /proc and would delay each sample. */
    private List<Usage> usages = List.of();

    private Duration cpuTaken = Duration.ZERO;

    /** Returns once it answers. */
    WebServer(Lab lab, Machine machine) throws IOException {
        this.machine = machine;
        pidFile = lab.newPath(machine + ".pid");
        faultFile = lab.newPath(machine + ".fault");
        Map<String, String> environment = Map.of(
                "HOST", address.host(),
                "PORT", String.valueOf(address.port()),
                "COST_MS", String.valueOf(machine.costMillis),
                "FAULT_FILE", faultFile.toString());
        program = lab.start(machine.toString(), environment, command(lab));
        lab.own(this::kill);
        awaitStart();
    }

    void fallSick() throws IOException {
        Files.createFile(faultFile);
    }

    void heal() throws IOException {
        Files.delete(faultFile);
    }

    /** Kills it and starts it again at once, as a supervisor would. */
    void restart() throws IOException {
        kill();
        program.restart();
        awaitStart();
    }

    /** SIGTERM, on which it answers what it has and exits. */
    void stop() {
        program.stop();
    }

    /** Gunicorn's worker would outlive its master. */
    void kill() {
        List<ProcessHandle> processes = processes().toList();
        program.kill();
        processes.forEach(ProcessHandle::destroyForcibly);
    }

    /** The CPU time that it and its workers have used since the last call, or since it first answered. */
    @CanIgnoreReturnValue
    Duration takeCpu() {
        program.requireAlive();
        Duration before = cpuTaken;
        cpuTaken = usages.stream().map(Usage::cpu).reduce(Duration.ZERO, Duration::plus);
        return cpuTaken.minus(before);
    }

    private Stream<ProcessHandle> processes() {
        return ProcessHandle.of(program.pid()).stream()
                // Once it has ended, its id may be another's.
                .filter(process -> process.parent().equals(Optional.of(ProcessHandle.current())))
                .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()));
    }

    private void awaitStart() throws IOException {
        Path next = Files.writeString(Path.of(pidFile + ".next"), program.pid() + "\n");
        Files.move(next, pidFile, ATOMIC_MOVE);
        Lab.await(machine + " to answer")
                .pollInterval(Duration.ofMillis(20))
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    program.requireAlive();
                    return Http.get(address, "/").statusCode() == 200;
                });
        usages = processes().map(process -> new Usage(process.pid())).toList();
        takeCpu();
    }

    private List<String> command(Lab lab) throws IOException {
        return switch (machine.software) {
            case GUNICORN ->
                List.of("gunicorn", "--bind=" + address, MoreFiles.getNameWithoutExtension(copy(lab, "app.py")));
            case NODE -> List.of("node", copy(lab, "server.js").toString());
        };
    }

    private static Path copy(Lab lab, String resource) throws IOException {
        return lab.newFile(resource, Resources.toString(Resources.getResource(WebServer.class, resource), UTF_8));
    }
}
