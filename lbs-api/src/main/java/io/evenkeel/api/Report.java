package io.evenkeel.api;

import com.google.protobuf.Timestamp;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.ReportBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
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
                new Load(
                        report.hasCpu() ? report.getCpu() : null,
                        report.hasGpu() ? report.getGpu() : null,
                        report.hasUtilization() ? report.getUtilization() : null,
                        report.hasInflight() ? report.getInflight() : null,
                        report.hasRps() ? report.getRps() : null,
                        report.hasEps() ? report.getEps() : null),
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

        set(load.cpu(), proto::setCpu);
        set(load.gpu(), proto::setGpu);
        set(load.utilization(), proto::setUtilization);
        set(load.inflight(), proto::setInflight);
        set(load.rps(), proto::setRps);
        set(load.eps(), proto::setEps);

        if (time != null) {
            proto.setTime(
                    Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano()));
        }
        return proto.build();
    }

    static void set(@Nullable Double figure, DoubleConsumer setter) {
        if (figure != null) {
            setter.accept(figure);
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
