package io.evenkeel.api;

import com.google.common.base.Ascii;
import com.google.common.collect.Sets;
import io.evenkeel.proto.v1.EndpointExplanation;
import io.evenkeel.proto.v1.EndpointLoad;
import io.evenkeel.proto.v1.Figures;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServiceSummary;
import java.time.Duration;
import java.util.Optional;
import java.util.function.DoubleConsumer;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Puts what the control law says of a service into the messages that operators see. They are never read back. */
public final class StatusProtos {
    private StatusProtos() {}

    private static ServiceSummary.Builder summary(ServiceStatus status) {
        ServiceSummary.Builder summary = ServiceSummary.newBuilder()
                .setSuspects(status.suspects().size())
                .setSkippedRounds(status.skippedRounds());
        Optional.ofNullable(status.holding()).ifPresent(summary::setHolding);
        set(seconds(status.oldestReport()), summary::setReportAgeSeconds);
        set(status.crossZoneShare(), summary::setCrossZoneShare);
        Spread spread = status.spread();
        if (spread != null) {
            summary.setMaxOverAvg(spread.maxOverAvg()).setP95OverAvg(spread.p95OverAvg());
            summary.getLoadBuilder()
                    .setMetric(word(spread.metric()))
                    .setMax(spread.max())
                    .setP95(spread.p95())
                    .setAverage(spread.average())
                    .setP5(spread.p5());
        }
        return summary;
    }

    /** {@code wallTime} turns a monotonic time into milliseconds since the epoch. */
    public static ServiceSummary.Builder summary(ServiceStatus status, FleetReview review, LongUnaryOperator wallTime) {
        ServiceSummary.Builder summary = summary(status)
                .setIdle(review.idle())
                .setFailing(review.failures().endpoints().size());
        set(review.rps(), summary::setRps);
        set(review.eps(), summary::setEps);
        set(review.roundRobin(), summary::setRoundRobinMaxOverAvg);
        if (review.busiest() != null) {
            summary.setBusiest(review.busiest().toString())
                    .setBusiestSince(wallTime.applyAsLong(review.busiestSince()));
        }
        return summary;
    }

    public static ServiceLoads loads(ServiceStatus status) {
        ServiceLoads.Builder loads = ServiceLoads.newBuilder().setSummary(summary(status));
        for (Address address :
                Sets.union(status.loads().keySet(), status.suspects().keySet())) {
            EndpointLoad.Builder endpoint =
                    EndpointLoad.newBuilder().setFigures(figures(status.loads().getOrDefault(address, Load.NONE)));
            set(seconds(status.ages().get(address)), endpoint::setReportAgeSeconds);
            Optional.ofNullable(status.suspects().get(address))
                    .map(Suspicion::words)
                    .ifPresent(endpoint::setSuspect);
            loads.putEndpoints(address.toString(), endpoint.build());
        }
        return loads.build();
    }

    public static EndpointExplanation explanation(Explanation why) {
        Endpoint endpoint = why.endpoint();
        EndpointExplanation.Builder explanation = EndpointExplanation.newBuilder()
                .setAddress(endpoint.address().toString())
                .setHostname(endpoint.hostname())
                .setZone(endpoint.zone())
                .setWeight(endpoint.weight())
                .setState(word(endpoint.state()))
                .putAllProposals(endpoint.proposals())
                .setRamp(endpoint.ramp())
                .setRule(why.rule())
                .setLatest(figures(why.latest()))
                .setMeasured(figures(why.measured()))
                .setTypical(figures(why.typical()));
        Optional.ofNullable(why.suspicion()).map(Suspicion::words).ifPresent(explanation::setSuspect);
        set(seconds(why.age()), explanation::setReportAgeSeconds);
        Explanation.Step step = why.step();
        if (step != null) {
            explanation
                    .getStepBuilder()
                    .setError(step.error())
                    .setNoise(step.noise())
                    .setGain(step.gain())
                    .setProportional(step.proportional())
                    .setIntegral(step.integral())
                    .setDerivative(step.derivative())
                    .setChange(step.change());
        }
        return explanation.build();
    }

    /** A state or a metric, as the HTTP API spells it. */
    public static String word(Enum<?> constant) {
        return Ascii.toLowerCase(constant.name());
    }

    private static Figures figures(Load load) {
        Figures.Builder figures = Figures.newBuilder();
        for (Figure figure : Figure.ALL) {
            if (load.has(figure)) {
                figures.setField(Figures.getDescriptor().findFieldByName(figure.toString()), load.value(figure));
            }
        }
        return figures.build();
    }

    private static void set(@Nullable Double value, DoubleConsumer setter) {
        if (value != null) {
            setter.accept(value);
        }
    }

    private static @Nullable Double seconds(@Nullable Duration time) {
        return time == null ? null : time.toMillis() / 1e3;
    }
}
