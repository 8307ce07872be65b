package io.evenkeel.lab.performance;

import com.google.common.base.Joiner;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Durations;
import io.evenkeel.lab.harness.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What the benchmarks share. Each runs at a tenth of its size and then in full, and exits 1 if it misses its target. */
@Command(mixinStandardHelpOptions = true)
public abstract class Experiment implements Callable<Integer> {
    private static final int MAX_STEAL_PERCENT = 5;

    @Option(names = "--scales", split = ",", description = "Fractions of the full size. Default: ${DEFAULT-VALUE}.")
    private List<Double> scales = List.of(0.1, 1.0);

    /** Prints its figures, and returns whether they meet the target. Only the full size is held to that. */
    protected abstract boolean run(double scale) throws IOException;

    @Override
    public final Integer call() throws IOException {
        boolean met = true;
        for (double scale : scales) {
            Steal before = Steal.now();
            met &= run(scale) || scale < 1;
            double stolen = Steal.now().percentSince(before);
            System.out.printf(
                    "The hypervisor withheld %.0f%% of the CPU time that was asked for%s%n",
                    stolen, stolen > MAX_STEAL_PERCENT ? ", so these times say little." : ".");
            if (scale < 1) {
                System.out.println("Only the full size is held to the target.");
            }
        }
        System.out.println(met ? "" : "\nA target was missed.");
        return met ? 0 : 1;
    }

    /** For one that takes too long to run twice. */
    @CanIgnoreReturnValue
    public final Experiment onlyInFull() {
        scales = List.of(1.0);
        return this;
    }

    public final void exit(String[] args) {
        System.exit(new CommandLine(this)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, text -> Durations.parse("a duration", text))
                .execute(args));
    }

    /** Adds JVM options to the launcher's. Call before the product is first started. */
    static void giveProduct(String options) {
        String key = "evenkeel.java.options";
        System.setProperty(key, System.getProperty(key, "") + " " + options);
    }

    public static Lab newLab() throws IOException {
        return new Lab(Files.createTempDirectory("evenkeel-bench-"));
    }

    public static void header(Object... names) {
        row(names);
        System.out.println("|---".repeat(names.length) + "|");
    }

    /** Prints a row of a Markdown table. */
    public static void row(Object... cells) {
        System.out.println("| " + Joiner.on(" | ").join(cells) + " |");
    }
}
