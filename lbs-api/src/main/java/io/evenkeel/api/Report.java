package io.evenkeel.api;

import com.google.protobuf.Timestamp;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.ReportBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one endpoint says about itself, and its way to and from the wire.
 *
 * @param hostname empty when not given; so is {@code zone}
 * @param instance changes when the endpoint's process restarts; empty when not given
 * @param time the reporter's clock, which is never compared with any other clock
 */
public record Report(
        String service,
        Address address,
        String hostname,
        String zone,
        String instance,
        Map<String, String> labels,
        Load load,
        boolean draining,
        @Nullable Instant time) {

    /** The years 1 to 9999, which is what both RFC 3339 and protobuf allow. */
    private static final long MIN_SECONDS = -62_135_596_800L;

    private static final long MAX_SECONDS = 253_402_300_799L;

    public Report {
        Names.requireName("service", service);
        Names.requireText("hostname", hostname);
        Names.requireText("zone", zone);
        Names.requireText("instance", instance);
        labels = Names.requireLabels("labels", labels);
    }

    /** One without labels. */
    public Report(
            String service,
            Address address,
            String hostname,
            String zone,
            String instance,
            Load load,
            boolean draining,
            @Nullable Instant time) {
        this(service, address, hostname, zone, instance, Map.of(), load, draining, time);
    }

    public static Report of(String service, Address address, Load load) {
        return new Report(service, address, "", "", "", load, false, null);
    }

    /** Reads all of a batch, or throws an {@link InvalidValueException} that names the first bad field. */
    public static List<Report> fromBatch(ReportBatch batch) {
        if (batch.getReportsCount() > Limits.REPORTS_PER_REQUEST) {
            throw new InvalidValueException(
                    "reports",
                    batch.getReportsCount() + " reports",
                    "at most " + Limits.REPORTS_PER_REQUEST + " in a batch");
        }
        List<Report> reports = new ArrayList<>(batch.getReportsCount());
        for (LoadReport report : batch.getReportsList()) {
            try {
                reports.add(fromProto(report));
            } catch (InvalidValueException e) {
                throw e.within("reports[" + reports.size() + "]");
            }
        }
        return reports;
    }

    public static Report fromProto(LoadReport report) {
        return new Report(
                report.getService(),
                Address.parse(report.getAddress()),
                report.getHostname(),
                report.getZone(),
                report.getInstance(),
                report.getLabelsMap(),
                Load.of(figure -> figure(report, figure)),
                report.getDraining(),
                report.hasTime() ? instant(report.getTime()) : null);
    }

    public static ReportBatch toBatch(List<Report> reports) {
        ReportBatch.Builder batch = ReportBatch.newBuilder();
        reports.forEach(report -> batch.addReports(report.toProto()));
        return batch.build();
    }

    public LoadReport toProto() {
        LoadReport.Builder proto = LoadReport.newBuilder()
                .setService(service)
                .setAddress(address.toString())
                .setHostname(hostname)
                .setZone(zone)
                .setInstance(instance)
                .setDraining(draining);

        labels.forEach(proto::putLabels);
        for (Figure figure : Figure.ALL) {
            if (load.has(figure)) {
                set(proto, figure, load.value(figure));
            }
        }
        if (time != null) {
            proto.setTime(
                    Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano()));
        }
        return proto.build();
    }

    // Every report passes through these two, which is why they do not go by the message's descriptor.

    private static double figure(LoadReport report, Figure figure) {
        return switch (figure) {
            case CPU -> report.hasCpu() ? Load.checked(figure, report.getCpu()) : Double.NaN;
            case GPU -> report.hasGpu() ? Load.checked(figure, report.getGpu()) : Double.NaN;
            case UTILIZATION -> report.hasUtilization() ? Load.checked(figure, report.getUtilization()) : Double.NaN;
            case INFLIGHT -> report.hasInflight() ? Load.checked(figure, report.getInflight()) : Double.NaN;
            case RPS -> report.hasRps() ? Load.checked(figure, report.getRps()) : Double.NaN;
            case EPS -> report.hasEps() ? Load.checked(figure, report.getEps()) : Double.NaN;
        };
    }

    private static void set(LoadReport.Builder report, Figure figure, double value) {
        switch (figure) {
            case CPU -> report.setCpu(value);
            case GPU -> report.setGpu(value);
            case UTILIZATION -> report.setUtilization(value);
            case INFLIGHT -> report.setInflight(value);
            case RPS -> report.setRps(value);
            case EPS -> report.setEps(value);
        }
    }

    private static Instant instant(Timestamp time) {
        if (time.getSeconds() < MIN_SECONDS
                || time.getSeconds() > MAX_SECONDS
                || time.getNanos() < 0
                || time.getNanos() > 999_999_999) {
            throw new InvalidValueException(
                    "time", time.getSeconds() + " s and " + time.getNanos() + " ns", "a time in the years 1 to 9999");
        }
        return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
    }
}
