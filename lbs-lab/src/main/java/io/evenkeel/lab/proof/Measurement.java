package io.evenkeel.lab.proof;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** What one contender did with the requests of one step. The monitor guards all state. */
final class Measurement {
    private static final long HOUR_MICROS = 3_600_000_000L;

    private final List<Machine> fleet;
    private final double[] busyAtStart;

    /** In microseconds. A failure counts as an hour, so that refusing requests improves no percentile. */
    private final Histogram latencies = new Histogram(HOUR_MICROS, 3);

    private double[] busy = {};
    private long sent;
    private long failed;

    /** Latencies are in milliseconds, and infinite where they fall among failures. */
    record Result(double maxOverAvg, double p50, double p90, double p99, long requests, long failed) {}

    Measurement(List<Machine> fleet) {
        this.fleet = fleet;
        busyAtStart = busyNow();
    }

    synchronized void sent() {
        sent++;
    }

    synchronized void answered(boolean served, long nanos) {
        latencies.recordValue(served ? nanos / 1000 : HOUR_MICROS);
        failed += served ? 0 : 1;
    }

    /** Ends the step. Answers to its requests still count. */
    synchronized void stop() {
        double[] now = busyNow();
        busy = IntStream.range(0, now.length)
                .mapToDouble(i -> now[i] - busyAtStart[i])
                .toArray();
    }

    synchronized boolean isAnswered() {
        return latencies.getTotalCount() == sent;
    }

    synchronized Result result() {
        var loads = Arrays.stream(busy).summaryStatistics();
        return new Result(loads.getMax() / loads.getAverage(), millis(50), millis(90), millis(99), sent, failed);
    }

    private double millis(double percentile) {
        long micros = latencies.getValueAtPercentile(percentile);
        return micros >= HOUR_MICROS ? Double.POSITIVE_INFINITY : micros / 1000.0;
    }

    private double[] busyNow() {
        long now = System.nanoTime();
        return fleet.stream().mapToDouble(machine -> machine.slots.busy(now)).toArray();
    }
}
