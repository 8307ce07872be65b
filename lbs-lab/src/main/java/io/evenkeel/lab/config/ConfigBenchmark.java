package io.evenkeel.lab.config;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Gives 5,000 service files to a {@code serve} as it starts and to one that runs, and then edits some. It exits 1 if a load
 * takes 5 s, or if an edit takes 2 s to show in the routing table or rewrites more than its own service.
 */
public final class ConfigBenchmark {
    private static final int FILES = 5_000;
    private static final int EDITS = 10;

    private ConfigBenchmark() {}

    public static void main(String[] args) throws IOException {
        boolean met;
        try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-config-"))) {
            met = run(lab);
        }
        System.exit(met ? 0 : 1);
    }

    private static boolean run(Lab lab) throws IOException {
        Path staged = lab.newPath("staged");
        for (int i = 0; i < FILES; i++) {
            write(staged, i, 1);
        }
        long start = System.nanoTime();
        Server server = Server.start(lab, "serve");
        double empty = (System.nanoTime() - start) / 1e9;
        Server full = Server.launch(lab, "serve", "--config", staged.toString());
        double atStart = secondsUntilStored(full) - empty;
        full.program().kill();
        System.out.printf("%,d files add %.2f s to a start of %.2f s%n", FILES, atStart, empty);

        Path live = Files.move(staged, Path.of(server.flag("--config"), "services"));
        double load = secondsUntilStored(server);
        System.out.printf("%,d files given to a running serve are stored in %.2f s%n", FILES, load);

        for (int i = 0; i < FILES; i += FILES / EDITS) {
            String service = "service-" + i;
            Lab.await("the table of " + service)
                    .until(() -> !server.weights(service).isEmpty());
        }
        double[] edits = new double[EDITS];
        for (int edit = 0; edit < EDITS; edit++) {
            int i = edit * (FILES / EDITS);
            Map<String, Integer> before = server.weights("service-" + i);
            write(live, i, 2);
            edits[edit] = secondsUntil(
                    "an edit to apply", () -> !server.weights("service-" + i).equals(before));
        }
        long rewritten = writes(server) - FILES;
        Arrays.sort(edits);
        System.out.printf(
                "%d edits rewrote %d services; from saving to the routing table: median %.2f s, longest %.2f s%n",
                EDITS, rewritten, edits[EDITS / 2], edits[EDITS - 1]);
        return Math.max(atStart, load) < 5 && edits[EDITS - 1] < 2 && rewritten == EDITS;
    }

    private static void write(Path root, int service, int weight) throws IOException {
        Path team = Files.createDirectories(root.resolve("team-" + service % 50));
        Files.writeString(team.resolve("service-" + service + ".yaml"), """
                strategy: static
                endpoints:
                  - {address: "10.0.0.1:8080", zone: a, weight: %d, labels: {shard: "1"}}
                  - {address: "10.0.0.2:8080", zone: b, labels: {shard: "2"}}
                  - {address: "10.0.0.3:8080", zone: c, labels: {shard: "3"}}
                """.formatted(weight));
    }

    /** By the log, because polling the metrics of thousands of services would take the CPU that is being measured. */
    private static double secondsUntilStored(Server server) {
        return secondsUntil(
                "the files to be stored",
                () -> server.program().log().contains("Applied the settings of " + FILES + " services"));
    }

    private static double secondsUntil(String what, Callable<Boolean> condition) {
        long start = System.nanoTime();
        Lab.await(what).until(condition);
        return (System.nanoTime() - start) / 1e9;
    }

    private static long writes(Server server) {
        return (long) server.metric("evenkeel_config_writes_total");
    }
}
