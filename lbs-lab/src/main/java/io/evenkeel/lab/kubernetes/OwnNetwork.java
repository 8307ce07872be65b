package io.evenkeel.lab.kubernetes;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A network namespace with no way out, in which all of 10.0.0.0/8 is the machine itself. Kubernetes refuses loopback
 * addresses for pods, and a worker must never be given a stranger's. It has a PID namespace too, so nothing outlives it.
 */
final class OwnNetwork {
    private static final String ENTERED = "evenkeel.own.network";
    private static final List<String> UNSHARE = List.of(
            "unshare",
            "--map-root-user",
            "--net",
            "--pid",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-c",
            "ip link set lo up && ip route add local 10.0.0.0/8 dev lo && exec \"$@\"",
            "sh");

    private OwnNetwork() {}

    static List<String> command(String... words) {
        return Stream.concat(UNSHARE.stream(), Stream.of(words)).toList();
    }

    /** Runs a class in a JVM like this one. {@code folder} is for its temporary files. */
    static List<String> java(Path folder, Class<?> main, String... arguments) {
        List<String> jvm = command(
                "env",
                "--chdir=" + Path.of("").toAbsolutePath(),
                "EVENKEEL_TEST_PEERS=" + System.getenv().getOrDefault("EVENKEEL_TEST_PEERS", ""),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // Its file is named for the PID, which another namespace may have too.
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + folder.toAbsolutePath(),
                "-Devenkeel.java.options=-XX:-UsePerfData " + System.getProperty("evenkeel.java.options", ""),
                "-D" + ENTERED + "=true",
                "-cp",
                System.getProperty("java.class.path"));
        Stream<String> places = Stream.of("evenkeel.home", "evenkeel.labs")
                .filter(name -> System.getProperty(name) != null)
                .map(name -> "-D" + name + "=" + System.getProperty(name));
        Stream<String> tuning = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.startsWith("-X"));
        return Stream.of(jvm.stream(), tuning, places, Stream.of(main.getName()), Stream.of(arguments))
                .flatMap(words -> words)
                .toList();
    }

    /** For a benchmark. Returns its exit status. */
    static int run(Class<?> main, String... arguments) throws IOException, InterruptedException {
        Path folder = Files.createDirectories(Path.of("lbs-lab/target/labs"));
        return new ProcessBuilder(java(folder, main, arguments))
                .inheritIO()
                .start()
                .waitFor();
    }

    static boolean isEntered() {
        return Boolean.getBoolean(ENTERED);
    }
}
