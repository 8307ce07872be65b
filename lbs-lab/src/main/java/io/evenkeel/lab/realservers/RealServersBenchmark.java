package io.evenkeel.lab.realservers;

import io.evenkeel.api.Durations;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the {@link Script}, and holds Evenkeel to each {@link Check}. */
@Command(
        name = "bench real-servers",
        description = {
            "Hangs, breaks, restarts and replaces Gunicorn and Node servers, under Evenkeel and under round robin.",
            "It takes about 240 rounds and a little over one core, and needs gunicorn and node on the PATH.",
            "Exits 1 if Evenkeel misses a check, and 3 if the run itself fails."
        },
        exitCodeOnExecutionException = RealServersBenchmark.RUN_FAILED,
        mixinStandardHelpOptions = true)
public final class RealServersBenchmark implements Callable<Integer> {
    static final int RUN_FAILED = 3;

    /** A server then has only about ten requests and seven ticks of CPU in a round. */
    private static final Duration SHORTEST_INTERVAL = Duration.ofSeconds(1);

    @Option(
            names = "--interval",
            paramLabel = "DURATION",
            description = "Of the service and the agents, from 1s. A short one makes reports and figures noisy."
                    + " Default: 5s, as in the product.")
    private Duration interval = Duration.ofSeconds(5);

    @Option(
            names = "--rate",
            paramLabel = "N",
            description =
                    "Requests a second to each fleet. Default: ${DEFAULT-VALUE}, a little under half a core each.")
    private int rate = 60;

    @Option(
            names = "--phases",
            split = ",",
            paramLabel = "NAME",
            description = "Any of healthy, hang, break, restart and replace. The first always runs. Default: all.")
    private Set<Script.Step> steps = EnumSet.allOf(Script.Step.class);

    @Option(
            names = "--hostnames",
            description = "Give each server's agent a --hostname of its own, which its successor keeps, as on separate"
                    + " machines. Default: all report this machine's.")
    private boolean hostnames;

    @Option(
            names = "--home",
            paramLabel = "DIR",
            description = "Run serve and the agents from DIR/bin/evenkeel. Envoy's bootstrap is still this build's.")
    private @Nullable Path home;

    public static void main(String[] args) {
        System.exit(new CommandLine(new RealServersBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, text -> Durations.parse("a duration", text))
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (interval.compareTo(SHORTEST_INTERVAL) < 0) {
            System.err.println("bench real-servers: got --interval " + interval.toMillis() + "ms, expected 1s or more");
            return CommandLine.ExitCode.USAGE;
        }
        if (rate < 1 || rate > Load.MOST_RATE) {
            System.err.println("bench real-servers: got --rate " + rate + ", expected 1 to " + Load.MOST_RATE);
            return CommandLine.ExitCode.USAGE;
        }
        if (home != null) {
            System.setProperty("evenkeel.home", home.toString());
        }
        Path folder = Files.createTempDirectory("evenkeel-real-servers-");
        System.err.println("Logs, rounds.csv and tables.jsonl go to " + folder);
        Settings settings = new Settings(interval, rate, hostnames);
        List<Phase> phases;
        try (Lab lab = new Lab(folder)) {
            phases = new Script(lab, settings).run(steps);
        } catch (Failure e) {
            System.err.println(e.getMessage());
            return RUN_FAILED;
        }
        List<Check> checks = Check.of(phases);
        Report.printFigures(phases, settings);
        Report.printChecks(checks);
        return checks.stream().allMatch(Check::met) ? 0 : 1;
    }
}
