package io.evenkeel.lab.realservers;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One fleet's samples of one phase, a round each.
 *
 * @param window the rounds over which a greatest, first or last figure is taken
 */
record Series(List<Sample> rounds, int window) {
    /** The rounds at the end of a phase over which it counts as settled. */
    static final int SETTLED_ROUNDS = 10;

    Sample settled() {
        return last(SETTLED_ROUNDS);
    }

    double settledMaxOverAvg(@Nullable Machine sick) {
        DoubleSummaryStatistics cores = settled().healthyCores(sick);
        return cores.getMax() / cores.getAverage();
    }

    /** The most that a healthy machine used in any window. */
    double peakCores(@Nullable Machine sick) {
        return windows()
                .mapToDouble(sample -> sample.healthyCores(sick).getMax())
                .max()
                .orElseThrow();
    }

    double firstShare(Machine machine) {
        return windows().findFirst().orElseThrow().share(machine);
    }

    double greatestShare(Machine machine) {
        return windows().mapToDouble(sample -> sample.share(machine)).max().orElseThrow();
    }

    double lastShare(Machine machine) {
        return last(window).share(machine);
    }

    long failed() {
        return Sample.sum(rounds).failed();
    }

    /** Whether the last window failed over a quarter of its requests. Under round robin, a sick server fails a sixth. */
    boolean overloaded(int rate) {
        Sample last = last(window);
        return (double) last.failed() > rate * last.seconds() / 4;
    }

    private Sample last(int count) {
        return Sample.sum(rounds.subList(Math.max(0, rounds.size() - count), rounds.size()));
    }

    /** One starts at each round. */
    private Stream<Sample> windows() {
        int size = Math.min(window, rounds.size());
        return IntStream.rangeClosed(size, rounds.size()).mapToObj(end -> Sample.sum(rounds.subList(end - size, end)));
    }
}
