package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.proto.v1.EndpointLoad;
import io.evenkeel.proto.v1.Figures;
import io.evenkeel.proto.v1.HistoryPoint;
import io.evenkeel.proto.v1.ServiceDetail;
import java.time.Instant;
import java.util.List;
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
    /** Of heap, with its address and figures. */
    private static final long ROW_BYTES = 256;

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

        static History of(List<HistoryPoint> points, Instant now) {
            return new History(
                    points.stream()
                            .map(point -> now.toEpochMilli() - point.getAgeMillis())
                            .toList(),
                    column(points, HistoryPoint::getMax),
                    column(points, HistoryPoint::getP95),
                    column(points, HistoryPoint::getAverage),
                    column(points, HistoryPoint::getP5));
        }

        private static List<@Nullable Float> column(List<HistoryPoint> points, Function<HistoryPoint, Float> figure) {
            return points.stream()
                    .<@Nullable Float>map(point -> point.getAverage() > 0 ? figure.apply(point) : null)
                    .toList();
        }
    }

    static DetailJson of(ServiceView view, ServiceDetail detail, Instant now) {
        Reservation.current().grow(view.endpoints().size() * ROW_BYTES);
        List<Row> rows =
                view.endpoints().stream().map(endpoint -> row(endpoint, detail)).toList();
        boolean zonal = view.table() != null && view.table().value().clients().zoneAffinity();
        OptionalDouble saved = Savings.estimate(rows, zonal);
        return new DetailJson(
                SummaryJson.of(view),
                saved.isPresent() ? saved.getAsDouble() : null,
                zones(rows),
                History.of(detail.getHistoryList(), now),
                rows);
    }

    private static Row row(Endpoint endpoint, ServiceDetail detail) {
        String address = endpoint.address().toString();
        EndpointLoad load = detail.getLoads().getEndpointsOrDefault(address, EndpointLoad.getDefaultInstance());
        return new Row(
                address,
                endpoint.hostname(),
                endpoint.zone(),
                endpoint.weight(),
                StatusProtos.word(endpoint.state()),
                load.hasSuspect() ? load.getSuspect() : null,
                figure(load, detail.getHealth().getSummary().getLoad().getMetric()),
                figure(load, "rps"),
                figure(load, "eps"),
                load.hasReportAgeSeconds() ? load.getReportAgeSeconds() : null);
    }

    private static @Nullable Double figure(EndpointLoad load, String name) {
        FieldDescriptor field = Figures.getDescriptor().findFieldByName(name);
        return field != null && load.getFigures().hasField(field)
                ? (Double) load.getFigures().getField(field)
                : null;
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
