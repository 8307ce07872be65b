package io.evenkeel.core.worker;

import static java.util.Map.entry;

import io.evenkeel.proto.v1.ServiceHealthOrBuilder;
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
    private static final Map<String, ToDoubleFunction<ServiceHealthOrBuilder>> GAUGES = Map.ofEntries(
            entry("evenkeel.max.over.avg", ifKnown(ServiceSummary::hasMaxOverAvg, ServiceSummary::getMaxOverAvg)),
            entry("evenkeel.p95.over.avg", ifKnown(ServiceSummary::hasP95OverAvg, ServiceSummary::getP95OverAvg)),
            entry(
                    "evenkeel.round.robin.max.over.avg",
                    ifKnown(ServiceSummary::hasRoundRobinMaxOverAvg, ServiceSummary::getRoundRobinMaxOverAvg)),
            entry("evenkeel.idle", health -> health.getSummary().getIdle() ? 1 : 0),
            entry("evenkeel.requests.per.second", ifKnown(ServiceSummary::hasRps, ServiceSummary::getRps)),
            entry("evenkeel.errors.per.second", ifKnown(ServiceSummary::hasEps, ServiceSummary::getEps)),
            entry(
                    "evenkeel.report.age.seconds",
                    ifKnown(ServiceSummary::hasReportAgeSeconds, ServiceSummary::getReportAgeSeconds)),
            entry(
                    "evenkeel.cross.zone.share",
                    ifKnown(ServiceSummary::hasCrossZoneShare, ServiceSummary::getCrossZoneShare)),
            entry(
                    "evenkeel.overflow.share",
                    ifKnown(
                            ServiceSummary::hasOverflow,
                            summary -> summary.getOverflow().getShare())),
            entry("evenkeel.table.delay.seconds", ServiceHealthOrBuilder::getTableDelaySeconds),
            entry("evenkeel.frozen", health -> health.getFrozen() ? 1 : 0),
            entry("evenkeel.endpoints", ServiceHealthOrBuilder::getInRotation),
            entry("evenkeel.endpoints.silent", ServiceHealthOrBuilder::getSilent),
            entry("evenkeel.endpoints.suspect", health -> health.getSummary().getSuspects()));

    private ServiceMeters() {}

    static List<Meter> register(MeterRegistry registry, String service, HealthRecorder recorder) {
        List<Meter> meters = new ArrayList<>();
        GAUGES.forEach((name, figure) -> meters.add(Gauge.builder(name, recorder, own -> own.read(figure))
                .tag("service", service)
                .register(registry)));
        meters.add(FunctionCounter.builder(
                        "evenkeel.skipped.rounds",
                        recorder,
                        own -> own.read(health -> (double) health.getSummary().getSkippedRounds()))
                .tag("service", service)
                .register(registry));
        meters.add(FunctionCounter.builder("evenkeel.keys.moved", recorder, HealthRecorder::keysMoved)
                .tag("service", service)
                .register(registry));
        return meters;
    }

    private static ToDoubleFunction<ServiceHealthOrBuilder> ifKnown(
            Predicate<ServiceSummary> isKnown, ToDoubleFunction<ServiceSummary> figure) {
        return health -> isKnown.test(health.getSummary()) ? figure.applyAsDouble(health.getSummary()) : Double.NaN;
    }
}
