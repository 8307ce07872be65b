package io.evenkeel.lab.capacity;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Where random fleets get their demand and their machines' speeds.
 *
 * @param demand empty for made-up curves; so is {@code speeds}
 */
record Traces(List<Double> demand, List<Double> speeds) {
    static final Traces NONE = new Traces(List.of(), List.of());

    /** A run covers this many points of a trace. */
    private static final int POINTS = 48;

    /** The column {@code value} of a CSV file. */
    static List<Double> read(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        int column = Splitter.on(',').splitToList(lines.get(0)).indexOf("value");
        if (column < 0 || lines.size() <= POINTS + 2) {
            throw new IOException(file + ": expected a column named value, and over " + (POINTS + 1) + " rows");
        }
        return lines.stream()
                .skip(1)
                .map(line -> Double.valueOf(Splitter.on(',').splitToList(line).get(column)))
                .toList();
    }

    /** By round, with a peak of 1. It varies twofold at least. */
    double[] curve(int rounds, RandomGenerator random) {
        for (int attempt = 0; attempt < 1000; attempt++) {
            double[] curve = demand.isEmpty() ? madeUp(rounds, random) : traced(rounds, random);
            double peak = Arrays.stream(curve).max().orElseThrow();
            if (Arrays.stream(curve).min().orElseThrow() <= peak / 2) {
                return Arrays.stream(curve).map(point -> point / peak).toArray();
            }
        }
        throw new IllegalArgumentException("the demand hardly ever varies twofold in " + POINTS + " points");
    }

    /** The speeds that one fleet's machines are drawn from. */
    List<Double> hardware(RandomGenerator random) {
        if (!speeds.isEmpty()) {
            return speeds;
        }
        return List.of(List.of(1.0), List.of(1.0, 1.5, 2.0), List.of(0.8, 0.9, 1.0, 1.0, 1.1, 1.3))
                .get(random.nextInt(3));
    }

    private double[] traced(int rounds, RandomGenerator random) {
        int first = random.nextInt(demand.size() - POINTS);
        double[] curve = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            double at = first + (double) POINTS * round / rounds;
            int point = (int) at;
            curve[round] = demand.get(point) + (at - point) * (demand.get(point + 1) - demand.get(point));
        }
        return curve;
    }

    /** A wave, or steps between its crest and its trough. */
    private static double[] madeUp(int rounds, RandomGenerator random) {
        double trough = random.nextDouble(0.15, 0.5);
        double cycles = random.nextDouble(1, 3);
        double phase = random.nextDouble();
        boolean steps = random.nextBoolean();
        double[] curve = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            double wave = Math.sin(2 * Math.PI * (phase + cycles * round / rounds));
            curve[round] = trough + (1 - trough) * (1 + (steps ? Math.signum(wave) : wave)) / 2;
        }
        return curve;
    }
}
