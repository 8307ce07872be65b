package io.evenkeel.control.split;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.proto.v1.pools.SideStatus;
import io.evenkeel.proto.v1.pools.SplitStatus;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/** Puts the sides next to each other, for operators. */
final class SideReports {
    private SideReports() {}

    static SplitStatus of(
            SplitSettings settings,
            Set<Metric> metrics,
            Map<String, Side> sides,
            @Nullable Side baseline,
            CostComparison costs) {
        Set<String> values = new LinkedHashSet<>();
        if (baseline != null) {
            values.add(baseline.value);
        }
        if (settings.share(SplitSettings.REST) > 0 || sides.containsKey(SplitSettings.REST)) {
            values.add(SplitSettings.REST);
        }
        values.addAll(new TreeSet<>(settings.percent().keySet()));
        SplitStatus.Builder split = SplitStatus.newBuilder().setLabel(settings.label());
        for (String value : values) {
            SideStatus.Builder status = split.addSidesBuilder()
                    .setValue(value)
                    .setWantedShare(settings.share(value))
                    .setState("empty");
            Side side = sides.get(value);
            if (side != null && side.pool.size() > 0 && baseline != null) {
                describe(side, metrics, status);
                if (side != baseline) {
                    costs.compare(side, baseline, status);
                }
            }
        }
        return split.build();
    }

    private static void describe(Side side, Set<Metric> metrics, SideStatus.Builder status) {
        boolean heldBack = side.share < (1 - Split.SHORTFALL) * status.getWantedShare();
        status.setEndpoints(side.pool.size())
                .setShare(side.share)
                .setState(side.isCut() ? "cut" : side.tooSmall ? "too_small" : heldBack ? "warming" : "ok");
        if (side.isCut()) {
            status.setCutBecause(side.cutBecause);
        }
        Sample loads = Sample.of(
                side.pool.members(),
                member -> member.state() == Endpoint.State.SILENT
                        ? Double.NaN
                        : member.reading().figures().greatestFraction(metrics));
        set(loads.mean(), status::setLoad);
        set(loads.quantile(1) / loads.mean(), status::setMaxOverAvg);
        set(side.averages.rps(), status::setRps);
        set(Math.min(1, side.averages.perRequest(Figure.EPS)), status::setErrorRate);
        set(side.averages.perRequest(Figure.INFLIGHT), status::setSecondsPerRequest);
        set(side.averages.perRequest(Figure.INFLIGHT) * side.averages.rps() / side.pool.size(), status::setInflight);
    }

    private static void set(double value, DoubleConsumer setter) {
        if (Double.isFinite(value)) {
            setter.accept(value);
        }
    }
}
