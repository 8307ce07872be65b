package io.evenkeel.core.worker;

import io.evenkeel.api.Spread;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The metrics that carry a service's name. A figure that is not known is NaN. */
final class ServiceMeters {
    private static final Map<String, Function<Vitals, Optional<? extends Number>>> GAUGES = Map.of(
            "evenkeel.max.over.avg",
                    vitals -> Optional.ofNullable(vitals.spread()).map(Spread::maxOverAvg),
            "evenkeel.p95.over.avg",
                    vitals -> Optional.ofNullable(vitals.spread()).map(Spread::p95OverAvg),
            "evenkeel.report.age.seconds",
                    vitals -> Optional.ofNullable(vitals.oldestReport()).map(ServiceMeters::seconds),
            "evenkeel.table.delay.seconds", vitals -> Optional.of(seconds(vitals.tableDelay())),
            "evenkeel.cross.zone.share", vitals -> Optional.ofNullable(vitals.crossZoneShare()),
            "evenkeel.frozen", vitals -> Optional.of(vitals.frozen() ? 1 : 0),
            "evenkeel.endpoints", vitals -> Optional.of(vitals.inRotation()),
            "evenkeel.endpoints.silent", vitals -> Optional.of(vitals.silent()),
            "evenkeel.endpoints.suspect",
                    vitals -> Optional.ofNullable(vitals.suspects()).map(Suspects::count));

    private ServiceMeters() {}

    static List<Meter> register(MeterRegistry registry, String service, Logbook logbook) {
        List<Meter> meters = new ArrayList<>();
        GAUGES.forEach((name, figure) -> meters.add(Gauge.builder(
                        name,
                        logbook,
                        own -> figure.apply(own.vitals())
                                .map(Number::doubleValue)
                                .orElse(Double.NaN))
                .tag("service", service)
                .register(registry)));
        meters.add(FunctionCounter.builder("evenkeel.skipped.rounds", logbook, own ->
                        (double) own.vitals().skippedRounds())
                .tag("service", service)
                .register(registry));
        return meters;
    }

    private static double seconds(Duration time) {
        return time.toMillis() / 1e3;
    }
}
