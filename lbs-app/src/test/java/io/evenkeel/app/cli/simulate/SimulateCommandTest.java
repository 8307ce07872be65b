package io.evenkeel.app.cli.simulate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class SimulateCommandTest {
    private static final List<String> OTHER_KINDS = List.of("autoscaled", "overflow");

    @TempDir
    Path folder;

    record Run(int status, String out, String err) {}

    static List<String> fleets() {
        return SimulateCommand.FLEETS.stream()
                .filter(fleet -> !OTHER_KINDS.contains(fleet))
                .toList();
    }

    @Test
    void theOverflowingFleetIsHeldAtItsMarkAndGetsItsTrafficBack() throws IOException {
        JsonNode course =
                Json.MAPPER.readTree(simulate("overflow", "--format=json").out());

        assertThat(course.at("/demand/55").asDouble()).isGreaterThan(1);
        assertThat(course.at("/datacenters/0/load_by_round/55").asDouble()).isBetween(0.76, 0.84);
        assertThat(course.at("/datacenters/0/share_by_round/149").asDouble()).isEqualTo(1);
        assertThat(simulate("overflow").out()).contains("receiver 2", "rounds over the mark");
    }

    @ParameterizedTest
    @MethodSource("fleets")
    void pidLevelsEveryBuiltInFleetAndRoundRobinDoesNot(String fleet) throws IOException {
        JsonNode rows = Json.MAPPER
                .readTree(simulate(fleet, "--format=json", "--strategy=pid", "--strategy=round_robin")
                        .out())
                .get("strategies");

        // Zones are left up to 5% apart, to keep traffic at home.
        assertThat(rows.get(0).get("max_over_avg").asDouble())
                .isBetween(1.0, fleet.equals("crowded-zone") ? 1.05 : 1.015);
        assertThat(rows.get(0).get("rounds_to_settle").isInt()).isTrue();
        assertThat(rows.get(0).get("machines_saved").asInt()).isPositive();
        assertThat(rows.get(0).get("p95_over_avg_by_round")).hasSize(150);
        assertThat(rows.get(1).get("max_over_avg").asDouble()).isGreaterThan(1.1);
        assertThat(rows.get(1).get("rounds_to_settle").isNull()).isTrue();
        assertThat(rows.get(1).get("machines_saved").asInt()).isZero();
    }

    @Test
    void theSeedDecidesTheOutput() {
        String first = simulate("--rounds=20", "--seed=7").out();

        assertThat(first).contains("max/avg", "pid", "capacity", "round_robin", "never");
        assertThat(simulate("--rounds=20", "--seed=7").out()).isEqualTo(first);
        assertThat(simulate("--rounds=20", "--seed=8").out().replace("seed 8", "seed 7"))
                .isNotEqualTo(first);
    }

    @Test
    void aShownFleetRunsAsAFileAndItsNameStaysTextInThePage() throws IOException {
        Path fleet = folder.resolve("<b>.yaml");
        Path page = folder.resolve("page.html");
        simulate("cold-start", "--show-fleet", "--output=" + fleet);

        Run run = simulate(fleet.toString(), "--strategy=pid=30,round_robin=70", "--format=html", "--output=" + page);

        assertThat(run).isEqualTo(new Run(0, "", ""));
        assertThat(Files.readString(page))
                .contains("&lt;b&gt;.yaml: 50 endpoints", "<polyline", "pid=30,round_robin=70")
                .doesNotContain("<b>", "NaN", "http");
    }

    @ParameterizedTest
    @CsvSource({"table", "json", "html"})
    void aFleetWithNobodyLeftStillHasAReport(String format) throws IOException {
        Path fleet = Files.writeString(
                folder.resolve("gone.yaml"), "{endpoints: {count: 1}, events: [{at: 0, kind: leave}]}");

        Run run = simulate(fleet.toString(), "--rounds=1", "--format=" + format);

        assertThat(run.status()).isZero();
        assertThat(run.out()).contains("pid").doesNotContain("NaN", "Infinity");
    }

    @Test
    void everyMistakeInAFleetFileIsReportedWithItsLine() throws IOException {
        Path fleet = Files.writeString(folder.resolve("fleet.yaml"), """
                endpoints: {count: 10, hardwere: [1]}
                events:
                  - {at: 5, kind: stall, first: 8, count: 3}
                  - {at: 6, kind: join, value: 2}
                """);

        Run run = simulate(fleet.toString());

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err().lines()).hasSize(4);
        assertThat(run.err())
                .contains(
                        ":1: ",
                        "did you mean \"hardware\"",
                        ":3: events[0].count",
                        ":3: events[0].value",
                        ":4: events[1].value");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"time,value\n0,5\n1,50\n2,100\n", "\uFEFF\"Value\" , time\r\n5,0\r\n\r\n 50 ,1\r\n1e2,2\r\n,\r\n"
            })
    void speedsAndDemandAreReadFromTracesBesideTheFleet(String csv) throws IOException {
        Files.writeString(folder.resolve("trace.csv"), csv);
        Path fleet = Files.writeString(folder.resolve("fleet.yaml"), """
                endpoints: {count: 2, speeds: {file: trace.csv, skip: 1}, least_background: 0.1, background: 0.1}
                clients: {utilization: 0.4, demand: trace.csv}
                """);

        JsonNode byRound = Json.MAPPER
                .readTree(simulate(fleet.toString(), "--format=json", "--strategy=round_robin")
                        .out())
                .at("/strategies/0/max_over_avg_by_round");

        // At full demand the two are at 70% and 40%. At a twentieth of it, upkeep is nearly all of their load.
        assertThat(byRound.get(2).asDouble()).isCloseTo(0.7 / 0.55, within(0.03));
        assertThat(byRound.get(3).asDouble()).isCloseTo(0.13 / 0.1225, within(0.01));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            time;value\\n0;5   | first line | between commas
            value\\n5\\nlots   | row 2      | a number such as
            value\\n5,5        | row 1      | a number such as
            value\\n-1         | row 1      | a number such as
            value\\n0          | from row 1 | one at least
            """)
    void aBadTraceIsRefusedWithItsPlaceAndTheRemedy(String csv, String place, String remedy) throws IOException {
        Files.writeString(folder.resolve("trace.csv"), csv.translateEscapes());

        Run run = simulate(Files.writeString(folder.resolve("fleet.yaml"), "clients: {demand: trace.csv}")
                .toString());

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err())
                .contains("clients.demand", "trace.csv", place, remedy)
                .hasLineCount(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --strategy=pdi                   | 2 | one of capacity, pid, round_robin, static
            --strategy=pid=30,round_robin=60 | 2 | add up to 100
            --strategy=pid=x                 | 2 | add up to 100
            --rounds=0                       | 2 | from 1 to 100000
            no-such-fleet                    | 1 | one of mixed-hardware
            """)
    void aBadArgumentGetsOneLine(String argument, int status, String remedy) {
        Run run = simulate(argument);

        assertThat(run.status()).isEqualTo(status);
        assertThat(run.err()).contains(remedy).hasLineCount(1);
    }

    static Run simulate(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        CommandLine program = Evenkeel.commandLine(Map.of());
        int status = new CommandLine(new SimulateCommand())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(program.getParameterExceptionHandler())
                .setExecutionExceptionHandler(program.getExecutionExceptionHandler())
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new Run(status, out.toString(), err.toString());
    }
}
