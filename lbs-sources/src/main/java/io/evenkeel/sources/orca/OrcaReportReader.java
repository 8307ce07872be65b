package io.evenkeel.sources.orca;

import com.github.xds.data.orca.v3.OrcaLoadReport;
import io.evenkeel.api.Load;
import io.evenkeel.api.OrcaSettings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the reports of one stream. On the wire a fixed field that is not set looks like 0. Taken for 0, a server that does
 * not measure its CPU would draw all the traffic; taken for missing, a service at rest would not be seen to be. So 0 is a
 * figure only once the stream has shown another.
 */
final class OrcaReportReader {
    private boolean hasCpu;
    private boolean hasUtilization;
    private boolean hasRps;

    /** Throws an {@code InvalidValueException} for a figure that is negative or not a number. */
    Load read(OrcaLoadReport report, OrcaSettings settings) {
        double rps = rps(report);
        hasCpu |= report.getCpuUtilization() != 0;
        hasUtilization |= report.getApplicationUtilization() != 0;
        hasRps |= rps != 0;
        return new Load(
                hasCpu ? report.getCpuUtilization() : null,
                named(report, settings.gpu(), 1),
                hasUtilization ? report.getApplicationUtilization() : null,
                named(report, settings.inflight(), settings.inflightScale()),
                hasRps ? rps : null,
                hasRps ? report.getEps() : null);
    }

    @SuppressWarnings("deprecation") // Older servers fill in only the whole number.
    private static double rps(OrcaLoadReport report) {
        return report.getRpsFractional() != 0 ? report.getRpsFractional() : (double) report.getRps();
    }

    /** grpc-java sends only {@code utilization} out of band. Others also send {@code named_metrics}. */
    private static @Nullable Double named(OrcaLoadReport report, Optional<String> name, double scale) {
        return name.map(report.getNamedMetricsMap()::get)
                .or(() -> name.map(report.getUtilizationMap()::get))
                .map(value -> value * scale)
                .orElse(null);
    }
}
