package io.evenkeel.app.cli.demo;

import com.google.common.collect.Streams;
import java.util.List;

/**
 * What each backend has used, either since it started or between two readings.
 *
 * @param nanos the time of the reading, or the time between the two
 */
record FleetUsage(long nanos, List<Counters> backends) {
    /** The backends share one machine, so each counts this much of a core as its whole. */
    private static final double CORES_PER_BACKEND = 0.1;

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

    /** As a fraction of what the backend may use. */
    double cpu(int backend) {
        return backends.get(backend).cpuNanos / (nanos * CORES_PER_BACKEND);
    }

    double callsPerSecond(int backend) {
        return backends.get(backend).calls * 1e9 / nanos;
    }

    double maxOverAvg() {
        var cpu = backends.stream().mapToLong(Counters::cpuNanos).summaryStatistics();
        return cpu.getMax() == 0 ? 1 : cpu.getMax() / cpu.getAverage();
    }
}
