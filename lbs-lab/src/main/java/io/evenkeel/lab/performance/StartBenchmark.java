package io.evenkeel.lab.performance;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "start",
        description = "How long serve takes to be ready, and status to print, beside the last release.")
public final class StartBenchmark extends Experiment {
    @Option(names = "--trials", description = "Default: ${DEFAULT-VALUE}.")
    private int trials = 5;

    /** In seconds. */
    private record Trial(double serve, double status) {}

    private record Build(String name, Path launcher, List<Trial> trials) {
        Build(String name, Path launcher) {
            this(name, launcher, new ArrayList<>());
        }

        Samples serve() {
            return Samples.of(trials, Trial::serve);
        }

        Samples status() {
            return Samples.of(trials, Trial::status);
        }
    }

    public static void main(String[] args) {
        new StartBenchmark().onlyInFull().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        try (Lab lab = newLab()) {
            Build released = new Build("released", Path.of(Peer.EVENKEEL_RELEASED.program()));
            Build prepared = new Build("after prepare", preparedCopy(lab));
            List<Build> builds = List.of(released, new Build("as unpacked", Product.LAUNCHER), prepared);
            for (int i = 0; i < trials; i++) {
                builds.forEach(build -> build.trials.add(trial(lab, build.launcher)));
            }
            header("build", "serve, s", "status, s");
            builds.forEach(build -> row(build.name, build.serve(), build.status()));
            return prepared.serve().median() <= released.serve().median() / 2
                    && prepared.status().median() <= released.status().median() / 2;
        }
    }

    private static Path preparedCopy(Lab lab) {
        Path copy = lab.newPath("prepared");
        complete(lab, "cp", "-R", Product.LAUNCHER.resolve("../..").normalize(), copy);
        complete(lab, copy.resolve("bin/evenkeel"), "prepare");
        return copy.resolve("bin/evenkeel");
    }

    private static Trial trial(Lab lab, Path launcher) {
        Stopwatch ready = Stopwatch.createStarted();
        Server serve = Server.launchFrom(lab, launcher, "serve");
        Lab.await("serve to be ready")
                .pollInterval(Duration.ofMillis(20))
                .ignoreException(UncheckedIOException.class)
                .until(() -> Http.get(serve.http(), "/readyz").statusCode() == 200);
        ready.stop();

        // The first also waits for the server to load its classes.
        complete(lab, launcher, "status", "--http=" + serve.http());
        Stopwatch printed = Stopwatch.createStarted();
        Program status =
                lab.start("status", Map.of(), List.of(launcher.toString(), "status", "--http=" + serve.http()));
        Lab.await("status to print")
                .pollInterval(Duration.ofMillis(5))
                .until(() -> status.log().contains("WORKER"));
        printed.stop();
        Preconditions.checkState(status.awaitExit() == 0, status.log());
        serve.program().kill();
        return new Trial(ready.elapsed().toMillis() / 1e3, printed.elapsed().toMillis() / 1e3);
    }

    private static void complete(Lab lab, Object... words) {
        List<String> command = Stream.of(words).map(Object::toString).toList();
        Preconditions.checkState(lab.start("command", Map.of(), command).awaitExit() == 0, "%s failed", command);
    }
}
