package io.evenkeel.app.cli.demo;

import com.google.common.collect.Streams;
import java.util.List;
import java.util.LongSummaryStatistics;

/**
 * What each backend has used, either since it started or between two readings.
 *
 * @param nanos the time of the reading, or the time between the two
 */
record FleetUsage(long nanos, List<Counters> backends) {
    record Counters(long cpuNanos, long calls) {
        Counters minus(Counters other) {
            return new Counters(cpuNanos - other.cpuNanos, calls - other.calls);
        }
    }

    FleetUsage since(FleetUsage earlier) {
        return new FleetUsage(
                nanos - earlier.nanos,
                Streams.zip(backends.stream(), earlier.backends.stream(), Counters::minus)
                        .toList());
    }

    /**
     * As a fraction of what the backend may use. The backends share one machine of unknown speed, so each may use twice
     * their mean. A fixed allowance would leave the fleet idle on a slow machine, with nothing to level.
     */
    double cpu(int backend) {
        double mean = cpuNanos().getAverage();
        return mean == 0 ? 0 : backends.get(backend).cpuNanos / (2 * mean);
    }

    double callsPerSecond(int backend) {
        return backends.get(backend).calls * 1e9 / nanos;
    }

    double maxOverAvg() {
        LongSummaryStatistics cpu = cpuNanos();
        return cpu.getMax() == 0 ? 1 : cpu.getMax() / cpu.getAverage();
    }

    private LongSummaryStatistics cpuNanos() {
        return backends.stream().mapToLong(Counters::cpuNanos).summaryStatistics();
    }
}
