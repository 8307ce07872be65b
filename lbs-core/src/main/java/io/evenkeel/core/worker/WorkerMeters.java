package io.evenkeel.core.worker;

import io.evenkeel.control.Round;
import io.evenkeel.control.membership.ReportResult;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The write side's metrics. docs/reference/metrics.md describes them. */
final class WorkerMeters {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    enum WriteOutcome {
        WRITTEN,
        FENCED,
        OVERTAKEN,
        FAILED
    }

    private final MeterRegistry registry;
    private final Map<ReportResult, Counter> reports;
    private final Map<Round.Outcome, Counter> rounds;
    private final Map<WriteOutcome, Counter> writes;
    private final Counter overLimit;
    private final Counter adopted;
    private final Counter abandoned;
    private final Counter restoredDrains;
    private final Counter missingFiles;
    private final Timer roundDelay;
    private final Timer roundTime;

    WorkerMeters(MeterRegistry registry) {
        this.registry = registry;
        reports = counters("evenkeel.worker.reports", ReportResult.class);
        rounds = counters("evenkeel.rounds", Round.Outcome.class);
        writes = counters("evenkeel.table.writes", WriteOutcome.class);
        overLimit = registry.counter("evenkeel.worker.reports", "outcome", "too_many_services");
        adopted = registry.counter("evenkeel.services.adopted");
        abandoned = registry.counter("evenkeel.services.abandoned");
        restoredDrains = registry.counter("evenkeel.drains.restored");
        missingFiles = registry.counter("evenkeel.services.file.missing");
        roundDelay = histogram("evenkeel.round.delay");
        roundTime = histogram("evenkeel.round.time");
    }

    void report(ReportResult receipt) {
        Objects.requireNonNull(reports.get(receipt)).increment();
    }

    void reportsOverLimit(int count) {
        overLimit.increment(count);
    }

    void round(Round.Outcome outcome, long lateNanos, long nanos) {
        Objects.requireNonNull(rounds.get(outcome)).increment();
        roundDelay.record(lateNanos, TimeUnit.NANOSECONDS);
        roundTime.record(nanos, TimeUnit.NANOSECONDS);
    }

    void abandoned() {
        abandoned.increment();
    }

    void drainsRestored(String service, int count) {
        LOG.warn("{}: the routing DB had lost its drains, and has all {} again", service, count);
        restoredDrains.increment(count);
    }

    void fileMissing() {
        missingFiles.increment();
    }

    void write(WriteOutcome outcome) {
        Objects.requireNonNull(writes.get(outcome)).increment();
    }

    /** Publishes a service's own figures. Running the result withdraws them, so only the owner ever has them. */
    Runnable adopt(String service, ServiceLoop loop) {
        adopted.increment();
        List<Meter> meters = ServiceMeters.register(registry, service, loop.recorder());
        return () -> meters.forEach(registry::remove);
    }

    private Timer histogram(String name) {
        return Timer.builder(name)
                .serviceLevelObjectives(LongStream.of(1, 5, 25, 100, 250, 1_000, 5_000)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry);
    }

    private <E extends Enum<E>> Map<E, Counter> counters(String name, Class<E> outcomes) {
        Map<E, Counter> counters = new EnumMap<>(outcomes);
        for (E outcome : outcomes.getEnumConstants()) {
            counters.put(
                    outcome, registry.counter(name, "outcome", outcome.name().toLowerCase(Locale.ROOT)));
        }
        return counters;
    }
}
