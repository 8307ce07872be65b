package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Spread;
import io.evenkeel.app.admin.inspect.Question.Detail;
import io.evenkeel.core.worker.Trend;
import io.evenkeel.core.worker.Vitals;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One service on a page. Every {@code load} is in the metric that its summary names. */
@JsonInclude(Include.NON_NULL)
record DetailJson(
        @JsonUnwrapped SummaryJson summary,
        @Nullable Double machinesSaved,
        List<Zone> zones,
        History history,
        List<Row> endpoints) {

    @JsonInclude(Include.NON_NULL)
    record Row(
            String address,
            String hostname,
            String zone,
            int weight,
            String state,
            @Nullable String suspect,
            @Nullable Double load,
            @Nullable Double rps,
            @Nullable Double eps,
            @Nullable Double reportAgeSeconds) {

        /** A silent or drained endpoint's last figure says nothing of the fleet now. */
        OptionalDouble liveLoad() {
            return load == null || weight == 0 || state.equals("silent")
                    ? OptionalDouble.empty()
                    : OptionalDouble.of(load);
        }
    }

    /** {@code endpoints} counts those in rotation. */
    @JsonInclude(Include.NON_NULL)
    record Zone(
            String zone,
            int endpoints,
            double weightShare,
            @Nullable Double averageLoad,
            @Nullable Double maxLoad) {}

    /** Columns, as a chart wants them. Times are milliseconds since the epoch, and null is a gap. */
    record History(
            List<Long> time,
            List<@Nullable Float> max,
            List<@Nullable Float> p95,
            List<@Nullable Float> average,
            List<@Nullable Float> p5) {

        static History of(List<Trend.Point> points, Instant now) {
            return new History(
                    points.stream()
                            .map(point -> now.minus(point.age()).toEpochMilli())
                            .toList(),
                    column(points, Trend.Point::max),
                    column(points, Trend.Point::p95),
                    column(points, Trend.Point::average),
                    column(points, Trend.Point::p5));
        }

        private static List<@Nullable Float> column(List<Trend.Point> points, Function<Trend.Point, Float> figure) {
            return points.stream()
                    .<@Nullable Float>map(point -> point.average() > 0 ? figure.apply(point) : null)
                    .toList();
        }
    }

    static DetailJson of(Standing standing, Detail.Answer detail, Instant now) {
        Optional<Metric> metric =
                Optional.ofNullable(standing.vitals()).map(Vitals::spread).map(Spread::metric);
        List<Row> rows = standing.endpoints().stream()
                .map(endpoint -> row(endpoint, detail, metric))
                .toList();
        boolean zonal =
                standing.table() != null && standing.table().value().clients().zoneAffinity();
        OptionalDouble saved = Savings.estimate(rows, zonal);
        return new DetailJson(
                SummaryJson.of(standing),
                saved.isPresent() ? saved.getAsDouble() : null,
                zones(rows),
                History.of(detail.trend(), now),
                rows);
    }

    private static Row row(Endpoint endpoint, Detail.Answer detail, Optional<Metric> metric) {
        Load load = detail.loadOf(endpoint.address());
        Optional<ServiceStatus> status = Optional.ofNullable(detail.status());
        return new Row(
                endpoint.address().toString(),
                endpoint.hostname(),
                endpoint.zone(),
                endpoint.weight(),
                SummaryJson.word(endpoint.state()),
                SummaryJson.reason(status.map(known -> known.suspects().get(endpoint.address()))
                        .orElse(null)),
                metric.map(load::get).orElse(null),
                load.rps(),
                load.eps(),
                SummaryJson.seconds(status.map(ServiceStatus::ages)
                        .map(ages -> ages.get(endpoint.address()))
                        .orElse(null)));
    }

    private static List<Zone> zones(List<Row> rows) {
        double total = rows.stream().mapToDouble(Row::weight).sum();
        return rows.stream()
                .filter(row -> row.weight() > 0)
                .collect(Collectors.groupingBy(Row::zone, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(members -> zone(members, total))
                .toList();
    }

    private static Zone zone(List<Row> members, double totalWeight) {
        var loads =
                members.stream().flatMapToDouble(row -> row.liveLoad().stream()).summaryStatistics();
        return new Zone(
                members.get(0).zone(),
                members.size(),
                members.stream().mapToDouble(Row::weight).sum() / totalWeight,
                loads.getCount() == 0 ? null : loads.getAverage(),
                loads.getCount() == 0 ? null : loads.getMax());
    }
}
