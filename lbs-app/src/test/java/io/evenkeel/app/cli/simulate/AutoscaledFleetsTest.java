package io.evenkeel.app.cli.simulate;

import static io.evenkeel.app.cli.simulate.SimulateCommandTest.simulate;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.app.cli.simulate.SimulateCommandTest.Run;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AutoscaledFleetsTest {
    @TempDir
    Path folder;

    @Test
    void mixedMachinesCostLessAtNoHigherPeak() throws IOException {
        JsonNode rows = rows(simulate("autoscaled", "--rounds=720", "--format=json"));

        assertThat(rows.at("/1/strategy").asText()).isEqualTo("round_robin");
        assertThat(rows.at("/1/peak").asDouble()).isBetween(0.75, 0.8);
        assertThat(rows.at("/0/peak").asDouble())
                .isLessThanOrEqualTo(rows.at("/1/peak").asDouble());
        // The slowest machine is 18% below the mean, and the slowest of those a few percent more.
        assertThat(rows.at("/0/saved").asDouble()).isBetween(0.12, 0.26);
        assertThat(rows.at("/0/machines_by_minute")).hasSize(60);
    }

    @Test
    void weightsThatAreEqualSaveNothing() throws IOException {
        Path fleet = write("""
                endpoints: {count: 20, hardware: [1, 2]}
                clients: {demand: {values: [3, 4, 3], every: 10m}}
                autoscale: {peak: 0.7}
                """);

        JsonNode rows = rows(simulate(fleet.toString(), "--rounds=240", "--strategy=static", "--format=json"));

        assertThat(rows.at("/0/saved").asDouble()).isBetween(-0.1, 0.02);
    }

    @ParameterizedTest
    @ValueSource(strings = {"table", "html"})
    void aFleetThatCannotGrowIsSaidToBeAtItsLimit(String format) throws IOException {
        Path fleet = write("{endpoints: {count: 4, hardware: [1, 1.3]}, autoscale: {min: 4, max: 4}}");

        Run run = simulate(fleet.toString(), "--rounds=1", "--format=" + format);

        assertThat(run.out()).contains("machine-hours", "reached autoscale.max").doesNotContain("NaN", "Infinity");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{values: [10, 40, 20], every: 15s}", "{file: trace.csv, every: 15s}"})
    void figuresOfDemandAreJoinedByStraightLines(String demand) throws IOException {
        Files.writeString(folder.resolve("trace.csv"), "value\n10\n40\n20\n");

        assertThat(Findings.rounded(DemandCurve.read(
                        Document.parse(demand.getBytes(StandardCharsets.UTF_8)).root(), folder.resolve("fleet"), true)))
                .containsExactly(0.25, 0.5, 0.75, 1.0, 0.8333, 0.6667, 0.5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            clients: {demand: trace.csv}                           | clients.demand        | such as 30m
            clients: {demand: {values: [1, 2]}}                    | clients.demand.every  | such as 30m
            clients: {demand: {values: [1, 2], every: 7s}}         | clients.demand.every  | a multiple of 5s
            clients: {demand: {values: [0], every: 5s}}            | clients.demand.values | one at least
            clients: {demand: {values: [1], skip: 1, every: 5s}}   | clients.demand.skip   | values gives the figures
            clients: {subset: 2}                                   | clients.subset        | subset at the top
            shards: [1, 2]                                         | shards                | together with autoscale
            events: [{at: 1, kind: leave}]                         | events[0].kind        | demand or capacity
            endpoints: {count: 101}                                | autoscale.max         | from 101
            clients: {utilization: 0.9}                            | under round_robin     | raise autoscale.max
            """)
    void whatCannotBePlayedGetsItsPlaceAndTheRemedy(String line, String place, String remedy) throws IOException {
        Run run = simulate(
                write("autoscale: {max: 100, start_up: 0s, stabilization: 0s}\n" + line)
                        .toString(),
                "--rounds=1");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains(place, remedy).hasLineCount(1);
    }

    private Path write(String yaml) throws IOException {
        return Files.writeString(folder.resolve("fleet.yaml"), yaml);
    }

    private static JsonNode rows(Run run) throws IOException {
        assertThat(run.err()).isEmpty();
        return Json.MAPPER.readTree(run.out()).get("strategies");
    }
}
