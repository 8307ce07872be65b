package io.evenkeel.sources.orca;

import io.grpc.Status;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** None is tagged by service or endpoint. The log names those. */
final class OrcaMeters {
    enum ReportResult {
        TAKEN,
        /** It has none of the figures that the service could balance on. */
        EMPTY,
        TOO_SOON,
        INVALID
    }

    private final MeterRegistry registry;
    private final Map<OrcaStream.StreamState, AtomicInteger> streams = new EnumMap<>(OrcaStream.StreamState.class);
    private final Map<ReportResult, Counter> reports = new EnumMap<>(ReportResult.class);

    OrcaMeters(MeterRegistry registry) {
        this.registry = registry;
        for (OrcaStream.StreamState state : OrcaStream.StreamState.values()) {
            AtomicInteger count = new AtomicInteger();
            streams.put(state, count);
            Gauge.builder("evenkeel.orca.streams", count::get)
                    .tag("state", word(state))
                    .register(registry);
        }
        for (ReportResult result : ReportResult.values()) {
            reports.put(result, registry.counter("evenkeel.orca.reports", "result", word(result)));
        }
    }

    void streams(OrcaStream.StreamState state, int change) {
        Objects.requireNonNull(streams.get(state)).addAndGet(change);
    }

    void report(ReportResult result) {
        Objects.requireNonNull(reports.get(result)).increment();
    }

    void failure(Status.Code code) {
        registry.counter("evenkeel.orca.failures", "code", word(code)).increment();
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
