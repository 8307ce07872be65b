package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.Lists;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.EndpointLoad;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.FigureStatus;
import io.evenkeel.proto.v1.Figures;
import io.evenkeel.proto.v1.HistoryPoint;
import io.evenkeel.proto.v1.LoadSourceStatus;
import io.evenkeel.proto.v1.ServiceDetail;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One service on a page. Every {@code load} is in the metric that its summary names. */
@JsonInclude(Include.NON_NULL)
record DetailJson(
        @JsonUnwrapped SummaryJson summary,
        @Nullable Double machinesSaved,
        List<FigureStatus> figures,
        List<LoadSourceStatus> sources,
        List<Event> events,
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
            @JsonInclude(Include.NON_EMPTY) Map<String, String> labels,
            int weight,
            String state,
            @JsonInclude(Include.NON_DEFAULT) boolean drained,
            @JsonInclude(Include.NON_DEFAULT) boolean unhealthy,
            @JsonInclude(Include.NON_DEFAULT) boolean stalling,
            @Nullable String suspect,
            @Nullable Double errorRate,
            @Nullable Long hotSince,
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

    /** {@code endpoints} counts those in rotation, and {@code draining} the rest. */
    @JsonInclude(Include.NON_NULL)
    record Zone(
            String zone,
            int endpoints,
            int draining,
            boolean drained,
            double weightShare,
            @Nullable Double averageLoad,
            @Nullable Double maxLoad) {}

    /** Columns, as a chart wants them. Times are milliseconds since the epoch, and null is a gap. */
    record History(
            List<Long> time,
            List<@Nullable Float> max,
            List<@Nullable Float> p95,
            List<@Nullable Float> average,
            List<@Nullable Float> p5,
            List<@Nullable String> metric,
            List<Boolean> idle,
            List<@Nullable Float> roundRobin,
            List<@Nullable Float> rps,
            List<@Nullable Float> eps) {

        static History of(List<HistoryPoint> points, Instant now) {
            return new History(
                    points.stream()
                            .map(point -> now.toEpochMilli() - point.getAgeMillis())
                            .toList(),
                    column(points, HistoryPoint::getMax),
                    column(points, HistoryPoint::getP95),
                    column(points, HistoryPoint::getAverage),
                    column(points, HistoryPoint::getP5),
                    column(points, HistoryPoint::hasMetric, HistoryPoint::getMetric),
                    Lists.transform(points, HistoryPoint::getIdle),
                    column(points, HistoryPoint::hasRoundRobin, HistoryPoint::getRoundRobin),
                    column(points, HistoryPoint::hasRps, HistoryPoint::getRps),
                    column(points, HistoryPoint::hasEps, HistoryPoint::getEps));
        }

        private static List<@Nullable Float> column(List<HistoryPoint> points, Function<HistoryPoint, Float> load) {
            return column(points, point -> point.getAverage() > 0, load);
        }

        private static <T> List<@Nullable T> column(
                List<HistoryPoint> points, Predicate<HistoryPoint> known, Function<HistoryPoint, T> figure) {
            return points.stream()
                    .<@Nullable T>map(point -> known.test(point) ? figure.apply(point) : null)
                    .toList();
        }
    }

    static DetailJson of(ServiceView view, ServiceDetail detail, List<Event> events, Instant now) {
        Reservation.current().grow(view.endpoints().size() * ROW_BYTES);
        Set<String> stalling = Set.copyOf(detail.getStallingList());
        List<Row> rows = Stream.ofNullable(view.table())
                .map(Stored::value)
                .flatMap(table -> table.endpoints().stream().map(endpoint -> row(endpoint, table, stalling, detail)))
                .toList();
        return new DetailJson(
                SummaryJson.of(view),
                detail.getCapacity().hasMachinesSaved() ? detail.getCapacity().getMachinesSaved() : null,
                detail.getFiguresList(),
                detail.getSourcesList(),
                events,
                zones(rows),
                History.of(detail.getHistoryList(), now),
                rows);
    }

    private static Row row(Endpoint endpoint, RoutingTable table, Set<String> stalling, ServiceDetail detail) {
        String address = endpoint.address().toString();
        EndpointLoad load = detail.getLoads().getEndpointsOrDefault(address, EndpointLoad.getDefaultInstance());
        return new Row(
                address,
                endpoint.hostname(),
                endpoint.zone(),
                endpoint.labels(),
                endpoint.weight(),
                StatusProtos.word(endpoint.state()),
                table.drained().contains(endpoint.address()),
                table.notes().unhealthy().contains(endpoint.address()),
                stalling.contains(address),
                load.hasSuspect() ? load.getSuspect() : null,
                detail.getErrorRatesMap().get(address),
                detail.getHotSinceMap().get(address),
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
                .collect(Collectors.groupingBy(Row::zone, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(members -> zone(members, total))
                .toList();
    }

    private static Zone zone(List<Row> members, double totalWeight) {
        var loads =
                members.stream().flatMapToDouble(row -> row.liveLoad().stream()).summaryStatistics();
        int inRotation = (int) members.stream().filter(row -> row.weight() > 0).count();
        return new Zone(
                members.get(0).zone(),
                inRotation,
                members.size() - inRotation,
                inRotation == 0 && members.stream().noneMatch(Row::unhealthy),
                members.stream().mapToDouble(Row::weight).sum() / Math.max(1, totalWeight),
                loads.getCount() == 0 ? null : loads.getAverage(),
                loads.getCount() == 0 ? null : loads.getMax());
    }
}
