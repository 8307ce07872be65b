package io.evenkeel.core.worker;

import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.ServiceSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The metrics that carry a service's name. A figure that is not known is NaN. */
final class ServiceMeters {
    private static final Map<String, ToDoubleFunction<ServiceHealth>> GAUGES = Map.of(
            "evenkeel.max.over.avg",
            ifKnown(ServiceSummary::hasMaxOverAvg, ServiceSummary::getMaxOverAvg),
            "evenkeel.p95.over.avg",
            ifKnown(ServiceSummary::hasP95OverAvg, ServiceSummary::getP95OverAvg),
            "evenkeel.report.age.seconds",
            ifKnown(ServiceSummary::hasReportAgeSeconds, ServiceSummary::getReportAgeSeconds),
            "evenkeel.cross.zone.share",
            ifKnown(ServiceSummary::hasCrossZoneShare, ServiceSummary::getCrossZoneShare),
            "evenkeel.table.delay.seconds",
            ServiceHealth::getTableDelaySeconds,
            "evenkeel.frozen",
            health -> health.getFrozen() ? 1 : 0,
            "evenkeel.endpoints",
            ServiceHealth::getInRotation,
            "evenkeel.endpoints.silent",
            ServiceHealth::getSilent,
            "evenkeel.endpoints.suspect",
            health -> health.getSummary().getSuspects());

    private ServiceMeters() {}

    static List<Meter> register(MeterRegistry registry, String service, HealthRecorder recorder) {
        List<Meter> meters = new ArrayList<>();
        GAUGES.forEach((name, figure) ->
                meters.add(Gauge.builder(name, recorder, own -> figure.applyAsDouble(own.health()))
                        .tag("service", service)
                        .register(registry)));
        meters.add(FunctionCounter.builder("evenkeel.skipped.rounds", recorder, own ->
                        (double) own.health().getSummary().getSkippedRounds())
                .tag("service", service)
                .register(registry));
        return meters;
    }

    private static ToDoubleFunction<ServiceHealth> ifKnown(
            Predicate<ServiceSummary> isKnown, ToDoubleFunction<ServiceSummary> figure) {
        return health -> isKnown.test(health.getSummary()) ? figure.applyAsDouble(health.getSummary()) : Double.NaN;
    }
}
