package io.evenkeel.core.worker;

import static io.evenkeel.core.worker.WorkerFixture.LISTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.FigureOrigins;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.proto.v1.FigureStatus;
import io.evenkeel.testkit.Records;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class FigureSourcesTest {
    @Test
    void theRemedyForIgnoredClientsIsTheStepOnlyForWhatClientsSee() {
        Map<String, String> steps = steps(LISTED, new SourceStatus(Measurement.CLIENTS_ORIGIN, "ignored", "grant it"));

        assertThat(steps.get("cpu")).contains("`scrape: true`");
        assertThat(steps.get("eps")).isEqualTo("Grant it.");
    }

    @Test
    void aScrapedServiceIsNotAskedForUtilizationUnlessItGoesWithoutCpu() {
        ServiceConfig scraped = Records.with(LISTED, "scrape", Optional.of(ScrapeSettings.DEFAULTS));

        assertThat(steps(Records.with(scraped, "metrics", Set.of(Metric.CPU, Metric.UTILIZATION))))
                .containsKey("cpu")
                .doesNotContainKey("utilization");
        assertThat(steps(Records.with(scraped, "metrics", Set.of(Metric.UTILIZATION))))
                .containsKey("utilization");
    }

    /** By figure, where no endpoint has any. */
    private static Map<String, String> steps(ServiceConfig config, SourceStatus... sources) {
        return FigureSources.of(config, figure -> new FigureOrigins(List.of(), 0, 3), List.of(sources)).stream()
                .collect(Collectors.toMap(FigureStatus::getFigure, FigureStatus::getNextStep));
    }
}
