package io.evenkeel.lab.control;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.util.Statistics;

/**
 * One control round of a settled fleet, in which every endpoint has a new report. The mean includes the rounds that build
 * a table, and leaves out taking the reports in. Arguments go to JMH.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(
        value = 1,
        jvmArgsAppend = {
            "-Xms1g",
            "-Xmx1g",
            "-XX:+AlwaysPreTouch",
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+UseTransparentHugePages"
        })
@Warmup(iterations = 3, time = 2)
@Measurement(iterations = 7, time = 2)
public class RoundBenchmark {
    private static final int ROUNDS_TO_SETTLE = 60;

    /** Services, and the endpoints of each. No service may have more than 50,000. */
    @Param({"1x100", "1x1000", "1x10000", "2x50000", "1000x100"})
    public String fleet = "";

    private List<ModelService> services = List.of();

    /** JMH adds these up over the measured iterations. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Counts {
        public long rounds;
        public long writes;
    }

    @Setup(Level.Trial)
    public void settle() {
        services = IntStream.range(0, factor(fleet, 0))
                .mapToObj(seed -> new ModelService(factor(fleet, 1), seed))
                .toList();
        for (int i = 0; i < ROUNDS_TO_SETTLE; i++) {
            report();
            services.forEach(ModelService::round);
        }
    }

    @Setup(Level.Invocation)
    public void report() {
        services.forEach(ModelService::report);
    }

    @Benchmark
    public void round(Counts counts) {
        for (ModelService service : services) {
            counts.rounds++;
            counts.writes += service.round() ? 1 : 0;
        }
    }

    public static void main(String[] arguments) throws CommandLineOptionException, RunnerException {
        var results = new Runner(new OptionsBuilder()
                        .parent(new CommandLineOptions(arguments))
                        .include(RoundBenchmark.class.getName())
                        .shouldFailOnError(true)
                        .build())
                .run();
        System.out.printf("%n%-10s %-36s %s%n", "fleet", "ns per endpoint: median (least-most)", "rounds that write");
        for (RunResult result : results) {
            String fleet = result.getParams().getParam("fleet");
            double endpoints = (double) factor(fleet, 0) * factor(fleet, 1);
            Statistics time = result.getPrimaryResult().getStatistics();
            System.out.printf(
                    "%-10s %-36s %.1f%%%n",
                    fleet,
                    String.format(
                            "%.0f (%.0f-%.0f)",
                            time.getPercentile(50) / endpoints, time.getMin() / endpoints, time.getMax() / endpoints),
                    100 * count(result, "writes") / count(result, "rounds"));
        }
    }

    private static double count(RunResult result, String name) {
        return Objects.requireNonNull(result.getSecondaryResults().get(name)).getScore();
    }

    private static int factor(String fleet, int place) {
        return Integer.parseInt(fleet.split("x", 2)[place]);
    }
}
