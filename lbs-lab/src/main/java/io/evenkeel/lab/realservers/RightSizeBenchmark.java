package io.evenkeel.lab.realservers;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.Durations;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.performance.Experiment;
import java.io.IOException;
import java.time.Duration;
import java.util.DoubleSummaryStatistics;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Takes the advice of {@code capacity} on real servers, and judges it by the kernel's count of their CPU time. */
@Command(
        name = "bench right-size",
        description = {
            "Cuts a fleet of Gunicorn and Node servers to the number that `capacity` advises, and then further, at its peak.",
            "It takes about 160 rounds and one core, and needs gunicorn and node on the PATH.",
            "Exits 1 if the advised fleet, less the endpoint that it may lose, is over the target or fails a request."
        },
        exitCodeOnExecutionException = RealServersBenchmark.RUN_FAILED,
        mixinStandardHelpOptions = true,
        showDefaultValues = true)
public final class RightSizeBenchmark implements Callable<Integer> {
    private static final double TARGET = CapacitySettings.DEFAULTS.target();
    private static final int ROUNDS_TO_LEVEL = 35;
    private static final int ROUNDS_TO_SETTLE = 6;

    @Option(names = "--interval", paramLabel = "DURATION", description = "Of the service and the agent.")
    private Duration interval = Duration.ofSeconds(5);

    @Option(names = "--peak", description = "Requests a second. The trough has two fifths of them.")
    private int peak = 70;

    @Option(names = "--seed", description = "Decides the order in which servers go.")
    private long seed = 1;

    @Option(names = "--cpu-alone", description = "Envoy sends no load reports, so nothing counts requests.")
    private boolean cpuAlone;

    public static void main(String[] args) {
        System.exit(new CommandLine(new RightSizeBenchmark())
                .registerConverter(Duration.class, text -> Durations.parse("a duration", text))
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (peak < 10 || peak > Load.MOST_RATE) {
            System.err.println("bench right-size: got --peak " + peak + ", expected 10 to " + Load.MOST_RATE);
            return CommandLine.ExitCode.USAGE;
        }
        try (Lab lab = Experiment.newLab()) {
            ShrinkingFleet fleet = new ShrinkingFleet(lab, interval, !cpuAlone, new Random(seed));
            Experiment.header("demand", "servers", "mean", "busiest", "failed requests");
            // A cold load generator falls behind, and then sends a burst. At the trough that makes no peak.
            print("trough", fleet.play(peak * 2 / 5, ROUNDS_TO_SETTLE));
            print("peak", fleet.play(peak, ROUNDS_TO_LEVEL));
            print("trough", fleet.play(peak * 2 / 5, ROUNDS_TO_SETTLE));
            JsonNode advice = fleet.advice();
            System.err.println(advice);
            int needed = advice.path("endpoints_needed").asInt();
            if (needed < 2 || needed > fleet.size()) {
                System.err.println("bench right-size: it advises no cut; if it is short, lower --peak");
                return 1;
            }
            boolean held = holds("peak, as advised", fleet, needed) && holds("peak, one lost", fleet, needed - 1);
            // How much lower the advice could have been.
            for (boolean room = held; room && fleet.size() > 1; ) {
                room = holds("peak", fleet, fleet.size() - 1);
            }
            return held ? 0 : 1;
        }
    }

    private boolean holds(String name, ShrinkingFleet fleet, int size) {
        fleet.cutTo(size);
        ShrinkingFleet.Step step = fleet.play(peak, ROUNDS_TO_SETTLE);
        print(name, step);
        return step.loads().getMax() <= TARGET && step.failed() == 0;
    }

    private static void print(String name, ShrinkingFleet.Step step) {
        DoubleSummaryStatistics loads = step.loads();
        Experiment.row(name, loads.getCount(), percent(loads.getAverage()), percent(loads.getMax()), step.failed());
    }

    private static String percent(double load) {
        return "%.1f%%".formatted(100 * load);
    }
}
