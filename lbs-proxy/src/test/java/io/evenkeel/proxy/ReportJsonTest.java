package io.evenkeel.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.evenkeel.api.Address;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.LoadReport;
import java.io.ByteArrayInputStream;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReportJsonTest {
    private static final String FULL = "{'service': 'cart', 'address': '[2001:DB8:0::1]:80', 'hostname': 'web-7',"
            + " 'zone': 'zürich', 'cpu': 1.5, 'gpu': 0, 'utilization': 3e-1, 'inflight': 7.5, 'rps': 410, 'eps': 0.2,"
            + " 'instance': '4711-9', 'draining': true, 'time': '2030-01-31T12:00:00.5Z',"
            + " 'labels': {'version': 'v2', 'track': null}}";
    private static final Report FULL_READ = new Report(
            "cart",
            Address.parse("[2001:db8::1]:80"),
            "web-7",
            "zürich",
            "4711-9",
            Map.of("version", "v2"),
            new Load(1.5, 0.0, 0.3, 7.5, 410.0, 0.2),
            true,
            Instant.parse("2030-01-31T12:00:00.500Z"));
    private static final String BARE = "{'service': 'cart', 'address': '10.0.0.1:80'}";
    private static final Report BARE_READ = Report.of("cart", Address.parse("10.0.0.1:80"), Load.NONE);

    @Test
    void readsEveryField() {
        assertThat(read(FULL)).containsExactly(FULL_READ);
        assertThat(FULL_READ.toProto().getAllFields().keySet())
                .containsExactlyInAnyOrderElementsOf(LoadReport.getDescriptor().getFields());
    }

    @Test
    void aNullIsAFieldLeftOut() {
        assertThat(read(BARE.replace("}", ", 'cpu': null, 'zone': null, 'time': null, 'draining': null}")))
                .containsExactly(BARE_READ);
    }

    @ParameterizedTest
    @ValueSource(strings = {"[A, B]", "A\nB\n", "A\r\nB", "\n\nA\n \nB\n\n", "AB", "[A]\n[]\n[B]"})
    void anArrayAndOneReportPerLineReadAlike(String layout) {
        assertThat(read(layout.replace("B", BARE).replace("A", FULL))).containsExactly(FULL_READ, BARE_READ);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"})
    void everyUnicodeEncodingReadsAlikeWithOrWithoutItsMark(String encoding) {
        assertThat(read(FULL, Charset.forName(encoding))).containsExactly(FULL_READ);
        assertThat(read("\uFEFF" + FULL, Charset.forName(encoding))).containsExactly(FULL_READ);
    }

    @Test
    void aLegacyEncodingIsRefusedAndNotMisread() {
        assertThat(catchThrowableOfType(InvalidValueException.class, () -> read(FULL, ISO_8859_1)))
                .hasMessageStartingWith("body, line 1, column")
                .hasMessageContaining("Invalid UTF-8");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2030-01-31T13:00:00.500+01:00",
                "2030-01-31t12:00:00.5z",
                "2030-01-31 12:00:00.500000000+00:00",
                "2030-01-31T07:00:00.5-0500",
                "2030-01-31T12:00:00,5+00:00"
            })
    void timesAsProgramsPrintThemReadAlike(String time) {
        assertThat(read(FULL.replace("2030-01-31T12:00:00.5Z", time))).containsExactly(FULL_READ);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            cpu      | -0.1                        | from 0 to 1e12
            cpu      | NaN                         | from 0 to 1e12
            rps      | Infinity                    | from 0 to 1e12
            eps      | 1e999                       | from 0 to 1e12
            inflight | '7'                         | without quotes
            gpu      | [1]                         | a number
            draining | 1                           | true or false
            zone     | 3                           | in quotes
            instance | 4711                        | in quotes
            hostname | 'a\\nb'                     | control characters
            time     | 1896091200                  | RFC 3339
            time     | '2030-01-31T12:00:00'       | with its offset
            time     | '2030-02-30T12:00:00Z'      | RFC 3339
            time     | '+10000-01-01T00:00:00Z'    | years 1 to 9999
            labels   | 'version=v2'                | an object, such as
            labels   | {'': 'v2'}                  | a name for each label
            labels   | {'version': 'a\\nb'}        | control characters
            CPU      | 0.5                         | only these fields
            """)
    void aBadFieldIsNamedWithItsPlace(String field, String value, String expected) {
        String bad = BARE.replace("}", ", '" + field + "': " + value + "}");
        assertThat(refusal(bad).field()).isEqualTo(field);
        assertThat(refusal(bad).expected()).contains(expected);
        assertThat(refusal("[" + BARE + "," + bad + "]").field()).isEqualTo("reports[1]." + field);
        assertThat(refusal(BARE + "\n" + bad).field()).isEqualTo("reports[1]." + field);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'address': '10.0.0.1:80'}                   | service: got ""
            {'service': 'a/b', 'address': '10.0.0.1:80'} | service: got "a/b"
            {'service': 'cart'}                          | address: got ""
            {'service': 'cart', 'address': 'web-7:80'}   | resolve the host name
            {'labels': {'version': 2}}                   | labels.version: got "2"
            {'labels': {'a': 'b', 'a': 'c'}}             | Duplicate field 'a'
            {'cpu': 1, 'cpu': 2}                         | Duplicate field 'cpu'
            ` `                                          | expected a report, such as
            null                                         | a JSON object
            [[]]                                         | reports[0]
            {'service': 'cart',}                         | line 1, column
            service=cart                                 | expected JSON
            """)
    void aBadBodyIsExplained(String body, String message) {
        assertThat(refusal(body)).hasMessageContaining(message);
    }

    @Test
    void aBodyThatIsCutShortYieldsNothing() {
        String body = "[" + FULL + "," + BARE + "]";
        for (int end = 0; end < body.length(); end++) {
            assertThat(refusal(body.substring(0, end))).as("cut at %d", end).isNotNull();
        }
    }

    @Test
    void theLimitOnReportsIsExact() {
        String most = BARE.repeat(Limits.REPORTS_PER_REQUEST);
        assertThat(read(most)).hasSize(Limits.REPORTS_PER_REQUEST);
        assertThat(refusal(most + BARE)).hasMessageContaining("at most " + Limits.REPORTS_PER_REQUEST);
    }

    @Test
    void theLimitOnLabelsIsExact() {
        String most = IntStream.range(0, Limits.LABELS_PER_REPORT)
                .mapToObj(i -> "'" + i + "': 'x'")
                .collect(Collectors.joining(",", BARE.replace("}", ", 'labels': {"), ""));
        assertThat(read(most + "}}").get(0).labels()).hasSize(Limits.LABELS_PER_REPORT);
        assertThat(refusal(most + ", 'more': 'x'}}")).hasMessageContaining("at most " + Limits.LABELS_PER_REPORT);
    }

    @Property(seed = "1", tries = 3000)
    void aDamagedBodyIsReadOrRefusedInOneShortLine(
            @ForAll @IntRange(max = 300) int at, @ForAll @IntRange(max = 4) int removed, @ForAll("junk") String junk) {
        StringBuilder body = new StringBuilder("[" + FULL + ",\n" + BARE + "]");
        body.replace(at, at + removed, junk);
        try {
            assertThat(read(body.toString())).isNotEmpty();
        } catch (InvalidValueException e) {
            assertThat(e.getMessage()).hasLineCount(1).hasSizeLessThan(400).contains(", expected ");
        }
    }

    @Provide
    Arbitrary<String> junk() {
        return Arbitraries.of(
                "",
                "'",
                "[",
                "]",
                "{",
                "}",
                ",",
                ":",
                "-",
                "e9",
                "\\",
                "\\ud800",
                "\0",
                "\n",
                "null",
                "9".repeat(2000));
    }

    private static InvalidValueException refusal(String body) {
        return catchThrowableOfType(InvalidValueException.class, () -> read(body));
    }

    private static List<Report> read(String body) {
        return read(body, UTF_8);
    }

    private static List<Report> read(String body, Charset encoding) {
        return ReportJson.read(new ByteArrayInputStream(body.replace('\'', '"').getBytes(encoding)));
    }
}
