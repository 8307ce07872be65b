package io.evenkeel.app.cli.squeeze;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class SqueezeOutputTest {
    private final ObjectNode report;

    SqueezeOutputTest() throws IOException {
        report = new ObjectMapper().readValue("""
                {"service": "cart", "address": "10.0.0.1:80", "phase": "ended", "outcome": "requests queue up at it",
                 "limit": {"rps": 98.5, "sign": "queue", "confirmed": true},
                 "steps": [
                  {"factor": 1, "endpoint": {"rps": 50, "latency_seconds": 0.02}, "others": {"rps": 50, "latency_seconds": 0.02}},
                  {"factor": 2.5, "endpoint": {"rps": 99, "latency_seconds": 0.3}, "others": {"rps": 40}, "sign": "queue"}]}
                """, ObjectNode.class);
    }

    @Test
    void theTableHasEachStepAndTheLimit() {
        assertThat(SqueezeText.table(report))
                .containsPattern("2\\.50x +99\\.0 +- +300\\.0ms .* queue")
                .contains("The limit of 10.0.0.1:80 is 98.5 requests a second.", "Two climbs agree.");
    }

    @Test
    void withoutALimitItSaysWhatDidNoHarm() {
        report.remove("limit");

        assertThat(SqueezeText.table(report)).contains("No limit was found", "served 50.0 requests a second");
    }

    @Test
    void thePageChartsOnlyWhatWasMeasuredAndKeepsTextAsText() {
        report.put("outcome", "<script>");

        assertThat(SqueezeChart.page(report))
                .containsOnlyOnce("<svg")
                .containsOnlyOnce("<rect class=\"harm\"")
                .contains("Latency (ms)", "&lt;script&gt;")
                .doesNotContain("<script", "NaN");
    }
}
