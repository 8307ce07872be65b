package io.evenkeel.lab.proof;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Raises the load step by step, and compares the contenders. Exits 1 if Evenkeel misses a target. */
@Command(name = "bench proof", mixinStandardHelpOptions = true)
public final class ProofBenchmark implements Callable<Integer> {
    /** In percent of capacity. */
    private static final List<Integer> LOADS = List.of(35, 45, 55, 60, 65, 75, 85, 90, 95);

    private static final int WARM_UP_LOAD = 40;
    private static final int ATTEMPTS = 4;

    /** Not measured. Queues fill or empty to the new load meanwhile. */
    private static final Duration SETTLING = Duration.ofSeconds(2);

    @Option(names = "--clients", description = "Run one scenario, with this many Envoys.")
    private @Nullable Integer clients;

    @Option(names = "--subset", description = "With --clients, how many backends each Envoy knows. Default: all.")
    private int subset;

    @Option(names = "--work", description = "The milliseconds of a mean request at speed 1. Default: ${DEFAULT-VALUE}.")
    private int work = 200;

    @Option(
            names = "--step",
            description =
                    "The seconds of a step; the warm-up takes three, and a compared step four. Default: ${DEFAULT-VALUE}.")
    private int step = 10;

    @Option(names = "--runs", description = "Of each scenario, with one seed after another. Default: ${DEFAULT-VALUE}.")
    private int runs = 3;

    @Option(names = "--seed", description = "Of the first run's arrivals, work and subsets. Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    public static void main(String[] args) {
        System.exit(new CommandLine(new ProofBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (subset < 0 || subset > 12 || (clients == null ? subset > 0 : clients < 1)) {
            System.err.println("bench proof: expected --clients of 1 or more, and with it a --subset of 12 at most");
            return CommandLine.ExitCode.USAGE;
        }
        if (work < 1 || step < 1 || runs < 1) {
            System.err.println("bench proof: expected --work, --step and --runs of 1 or more");
            return CommandLine.ExitCode.USAGE;
        }
        boolean met = true;
        try {
            for (Scenario scenario : scenarios()) {
                met &= run(scenario);
            }
        } catch (Failure e) {
            System.err.println(e.getMessage());
            return CommandLine.ExitCode.SOFTWARE;
        }
        return met ? 0 : 1;
    }

    private boolean run(Scenario scenario) throws IOException {
        Results results = new Results(scenario.p99Limit(), runs);
        double lateness = 0;
        for (long each = seed; each < seed + runs; each++) {
            try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-proof-"))) {
                System.out.printf("%n%s; seed %d%n%n", scenario, each);
                Arena arena = new Arena(lab, Server.start(lab, "serve"), scenario, each);
                climb(arena, scenario, results);
                lateness = Math.max(lateness, arena.p99Lateness());
            }
        }
        System.out.println();
        results.print(System.out);
        System.out.printf(
                Locale.ROOT,
                "%nLatencies are in ms. 99%% of each run's requests were sent within %.1f ms of their time.%n%n",
                lateness);
        return results.judge(System.out);
    }

    private List<Scenario> scenarios() {
        return clients == null ? List.of(scenario(4, 0), scenario(24, 4)) : List.of(scenario(clients, subset));
    }

    private Scenario scenario(int envoys, int known) {
        return new Scenario(envoys, known, Duration.ofMillis(work), Duration.ofSeconds(step));
    }

    private static void climb(Arena arena, Scenario scenario, Results results) {
        Duration brief = scenario.step();
        Duration thorough = brief.multipliedBy(4);
        Set<Contender> running = EnumSet.allOf(Contender.class);

        // Gently at first, while connections open and code is compiled.
        arena.offer(WARM_UP_LOAD / 4, SETTLING, running);
        arena.offer(WARM_UP_LOAD, brief.multipliedBy(3), running);
        arena.forgetLateness();
        for (int percent : LOADS) {
            Map<Contender, Measurement> step =
                    measure(arena, percent, Results.COMPARED_AT.contains(percent) ? thorough : brief, running);
            step.forEach((contender, measurement) -> {
                Measurement.Result result = measurement.result();
                results.add(contender, percent, result);
                System.out.printf(
                        Locale.ROOT,
                        "%d%%  %-34s max/avg %.3f  p99 %5s ms  %d of %d failed%n",
                        percent,
                        contender.title,
                        result.maxOverAvg(),
                        Results.millis(result.p99()),
                        result.failed(),
                        result.requests());
                // One that is far gone would only load the host.
                if (percent >= Results.COMPARED_AT.get(0) && result.p99() > 2 * scenario.p99Limit()) {
                    running.remove(contender);
                }
            });
        }
        arena.rest();
    }

    /** A stall falls on all contenders alike, and so does the repeat. */
    private static Map<Contender, Measurement> measure(Arena arena, int percent, Duration duration, Set<Contender> of) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            arena.offer(percent, SETTLING, of);
            Optional<Map<Contender, Measurement>> step = arena.measure(percent, duration, of);
            if (step.isPresent()) {
                return step.get();
            }
            System.out.println(percent + "%  the host fell behind, so this step begins again");
        }
        throw new Failure(
                "bench proof: this host cannot keep up, so the figures would be its own; free two cores, or raise --work");
    }
}
