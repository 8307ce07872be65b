package io.evenkeel.lab.realservers;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one fleet did over a span of time. */
record Sample(double seconds, Map<Machine, Double> cpuSeconds, Map<Machine, Long> requests, long failed) {
    static Sample sum(List<Sample> samples) {
        Map<Machine, Double> cpuSeconds = new EnumMap<>(Machine.class);
        Map<Machine, Long> requests = new EnumMap<>(Machine.class);
        for (Sample sample : samples) {
            sample.cpuSeconds.forEach((machine, used) -> cpuSeconds.merge(machine, used, Double::sum));
            sample.requests.forEach((machine, sent) -> requests.merge(machine, sent, Long::sum));
        }
        return new Sample(
                samples.stream().mapToDouble(Sample::seconds).sum(),
                cpuSeconds,
                requests,
                samples.stream().mapToLong(Sample::failed).sum());
    }

    double cores(Machine machine) {
        return cpuSeconds.getOrDefault(machine, 0.0) / seconds;
    }

    /** Of every machine but the sick one. */
    DoubleSummaryStatistics healthyCores(@Nullable Machine sick) {
        return Arrays.stream(Machine.values())
                .filter(machine -> machine != sick)
                .mapToDouble(this::cores)
                .summaryStatistics();
    }

    double share(Machine machine) {
        return (double) requests.getOrDefault(machine, 0L)
                / (double) requests.values().stream().mapToLong(Long::longValue).sum();
    }
}
