package io.evenkeel.lab.performance.push;

import com.google.common.base.Preconditions;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The servers that race. */
enum Contender {
    EVENKEEL,
    JAVA,
    GO,
    FLOOR;

    private static final Path GO_SOURCE =
            Path.of("lbs-lab/src/main/go/linearcache").toAbsolutePath();
    private static final Path GO_PROGRAM = Path.of("lbs-lab/target/linearcache").toAbsolutePath();

    Program start(Lab lab, Feed feed) {
        List<String> arguments = Stream.of(feed.port(), feed.services(), feed.endpoints())
                .map(String::valueOf)
                .toList();
        Program program = switch (this) {
            case EVENKEEL -> java(lab, EvenkeelContender.class, arguments);
            // The collector that costs the least CPU, room enough that it seldom runs, and what helps Evenkeel.
            case JAVA ->
                java(
                        lab,
                        SimpleCacheContender.class,
                        arguments,
                        "-XX:+UseParallelGC",
                        "-Xms2g",
                        "-Xmx2g",
                        "-Xmn1g",
                        "-XX:+UseTransparentHugePages",
                        "-Dio.netty.leakDetection.level=disabled");
            case GO -> go(lab, arguments);
            case FLOOR -> java(lab, FloorContender.class, arguments);
        };
        Lab.await(this + " to listen").until(() -> {
            program.requireAlive();
            return program.log().lines().anyMatch(Feed.READY::equals);
        });
        return program;
    }

    @Override
    public String toString() {
        return switch (this) {
            case EVENKEEL -> "Evenkeel";
            case JAVA -> "java-control-plane";
            case GO -> "go-control-plane";
            case FLOOR -> "grpc-java alone";
        };
    }

    private Program java(Lab lab, Class<?> main, List<String> arguments, String... options) {
        List<String> command = new ArrayList<>(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        if (this != JAVA) {
            // The launcher puts its own options first, so these get a worker's. What it puts after them is ignored.
            return Product.start(lab, List.of("worker"), command.toArray(String[]::new));
        }
        command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        return lab.start(toString(), Map.of(), command);
    }

    private Program go(Lab lab, List<String> arguments) {
        try {
            Process build = new ProcessBuilder("go", "build", "-o", GO_PROGRAM.toString())
                    .directory(GO_SOURCE.toFile())
                    .inheritIO()
                    .start();
            Preconditions.checkState(build.onExit().join().exitValue() == 0, "cannot build %s", GO_SOURCE);
        } catch (IOException e) {
            throw new UncheckedIOException("the Go peer needs go on the PATH; or leave it out with --contenders", e);
        }
        return lab.start(
                toString(),
                Map.of(),
                Stream.concat(Stream.of(GO_PROGRAM.toString()), arguments.stream())
                        .toList());
    }
}
