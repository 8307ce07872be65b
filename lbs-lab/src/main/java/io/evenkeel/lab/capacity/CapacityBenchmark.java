package io.evenkeel.lab.capacity;

import io.evenkeel.control.statistics.Sample;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints how near {@code capacity} comes to the truth, for each kind of random model fleet. */
@Command(
        name = "bench capacity",
        description = "Holds the estimate of capacity against random model fleets.",
        mixinStandardHelpOptions = true,
        showDefaultValues = true)
public final class CapacityBenchmark implements Callable<Integer> {
    @Option(names = "--fleets", description = "Of each kind.")
    private int fleets = 100;

    @Option(names = "--seed", description = "The first fleet's.")
    private long seed = 1;

    @Option(names = "--rounds", description = "Before the advice is taken.")
    private int rounds = 600;

    @Option(names = "--kinds", split = ",")
    private Set<FleetKind> kinds = EnumSet.allOf(FleetKind.class);

    @Option(names = "--demand", paramLabel = "CSV", description = "A trace with a column named value.")
    private @Nullable Path demand;

    @Option(names = "--speeds", paramLabel = "CSV", description = "Machines' speeds, likewise.")
    private @Nullable Path speeds;

    public static void main(String[] args) {
        System.exit(new CommandLine(new CapacityBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        Traces traces = new Traces(
                demand == null ? List.of() : Traces.read(demand), speeds == null ? List.of() : Traces.read(speeds));
        System.out.println("| fleets | within 10% | lower | higher | null | median error"
                + " | cut: median busiest | cut: over 72% | cut: worst |\n|---|---|---|---|---|---|---|---|---|");
        for (FleetKind kind : kinds) {
            List<Trial> trials = LongStream.range(seed, seed + fleets)
                    .mapToObj(one -> Trial.run(kind, traces, rounds, one))
                    .toList();
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %d | %d | %d | %d | %+.1f%% | %.0f%% | %d | %.0f%% |%n",
                    kind,
                    count(trials, Trial::isWithinTolerance),
                    count(trials, trial -> trial.error() < -Trial.TOLERANCE),
                    count(trials, trial -> trial.error() > Trial.TOLERANCE),
                    count(
                            trials,
                            trial ->
                                    Double.isNaN(kind == FleetKind.CPU_ALONE ? trial.busiestWhenCut() : trial.error())),
                    100 * quantile(trials, Trial::error, 0.5),
                    100 * quantile(trials, Trial::busiestWhenCut, 0.5),
                    count(trials, trial -> trial.busiestWhenCut() > Trial.TARGET + 0.02),
                    100 * quantile(trials, Trial::busiestWhenCut, 1));
        }
        return 0;
    }

    private static long count(List<Trial> trials, Predicate<Trial> condition) {
        return trials.stream().filter(condition).count();
    }

    private static double quantile(List<Trial> trials, ToDoubleFunction<Trial> figure, double fraction) {
        return Sample.of(trials, figure).quantile(fraction);
    }
}
