package io.evenkeel.app.cli.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckWarningsTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            strategy: pid                                | 3: warning: endpoints.weight: weights are not read under strategy pid;
            interval: 1s                                 | weights are not read under strategy pid;
            strategy: {capacity: 50, round_robin: 50}    | under strategy capacity and round_robin;
            strategy: static                             |
            strategy: {pid: 100, static: 0}              |
            strategy: static & orca: {gpu: busy}         | 6: warning: orca.gpu: it moves no weight
            strategy: static & orca: {gpu: busy} & metrics: gpu |
            """)
    void aKeyThatHasNoEffectIsNamedAndIsNoError(String settings, String warning) throws IOException {
        Files.writeString(folder.resolve("cart.yaml"), """
                endpoints:
                  - 10.0.0.1:80
                  - {address: 10.0.0.2:80, weight: 2}
                  - {address: 10.0.0.3:80, weight: 3}
                """ + settings.replace(" & ", "\n"));

        String text = check("text");
        JsonNode json = Json.MAPPER.readTree(check("json"));

        assertThat(text).contains("no errors").hasLineCount(warning == null ? 1 : 2);
        assertThat(json.path("warnings")).hasSize(warning == null ? 0 : 1);
        if (warning != null) {
            assertThat(text)
                    .contains(warning)
                    .contains(json.at("/warnings/0/warning").asText());
        }
    }

    private String check(String format) {
        StringWriter printed = new StringWriter();
        PrintWriter both = new PrintWriter(printed, true);
        assertThat(Evenkeel.commandLine(Map.of())
                        .setOut(both)
                        .setErr(both)
                        .execute("check", "--format", format, folder.toString()))
                .isZero();
        return printed.toString();
    }
}
