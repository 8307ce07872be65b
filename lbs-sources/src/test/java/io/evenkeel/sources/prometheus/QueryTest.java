package io.evenkeel.sources.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.Answer.Known;
import io.evenkeel.sources.prometheus.Answer.Pending;
import io.evenkeel.sources.prometheus.Answer.Unknown;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryTest {
    private static final String PAGE = """
            # HELP active Requests in flight, such as active{path="/"} 99
            # TYPE active gauge
            active{method="GET",path="/a b,c}"} 3
            active{method="POST",path="say \\"hi\\"\\\\",} 5.0 1700000000000\r
              active { method = "PUT" }\t1e1 # {trace_id="x"} 0.5
            active_max 100
            unrelated{ not even well formed
            limit +Inf
            ratio NaN
            size 36""";

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            active;                                   18
            avg(active);                              6
            max(active);                              10
            active{method="GET"};                     3
            active{method!='GET', path=""};           10
            active{method=~"P.*"};                    15
            active{method=~"P"};                      NaN
            active{method!~"GET|PUT"};                5
            active{path="/a b,c}"};                   3
            active{path='say "hi"\\\\'};              5
            active / size;                            0.5
            size - active - 2 * (1 + 2);              12
            size * .5;                                18
            size * 2.5e-1-1;                          8
            size / limit;                             0
            ratio;                                    NaN
            missing + 1;                              NaN
            rate(active);                             NaN
            """)
    void aQueryGivesOneNumber(String text, Double expected) throws IOException {
        assertThat(Double.valueOf(evaluate(text, PAGE))).isEqualTo(expected);
    }

    @Test
    void aRateAllowsForRestartsAndNeverTakesALifetimesCountForARise() throws IOException {
        assertThat(answers(
                        "rate(calls)",
                        "calls{a=\"1\",b=\"2\"} 100\ncalls{w=\"2\"} 500\ncalls{w=\"3\"} 900",
                        "calls{ b=\"2\",a=\"1\",c=\"\"} 110\ncalls{w=\"2\"} 4\ncalls{w=\"4\"} 6000",
                        "calls{w=\"3\"} 901\ncalls{w=\"4\"} 6003"))
                .containsExactly(new Pending(), new Known(10 + 4, false), new Known(3, false));
    }

    @Test
    void aStampedCounterRisesByThePagesClock() throws IOException {
        assertThat(answers(
                        "rate(c)", "c 10 5000", "c 10 5000", "c 12.5 10000", "c 12.5 10000", "c 13 4000", "c 14 6000"))
                .containsExactly(
                        new Pending(),
                        new Pending(),
                        new Known(0.5, false),
                        new Known(0.5, true),
                        new Pending(),
                        new Known(0.5, false));
        assertThat(answers("rate(c)", "c 10 5.0\n# EOF", "c 11 7 # {id=\"x\"} 1 9\n# EOF"))
                .as("OpenMetrics stamps in seconds")
                .endsWith(new Known(0.5, false));
    }

    @Test
    void aSeriesWhoseStampStandsStillIsUnknownInTheEnd() throws IOException {
        String[] pages = Collections.nCopies(302, "active 0 5000").toArray(String[]::new);

        assertThat(answers("active", pages))
                .endsWith(new Known(0, true), new Unknown("the timestamps of active have stood still for 5m"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            errors_total{code="200"} 9;     true
            `# TYPE errors_total counter`;  true
            `# TYPE errors counter`;        true
            `# HELP errors_total or so`;    false
            error_total{code="500"} 9;      false
            """)
    void failuresThatMatchNothingAreZeroOnlyIfThePageHasTheirMetric(String page, boolean zero) throws IOException {
        Query query = Query.parseFailures("--eps", "rate(errors_total{code=~'5..'})");

        assertThat(query.evaluate(read(query, page, null, 0)))
                .isEqualTo(zero ? new Known(0, false) : new Unknown("the page has no metric errors_total"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a 5d", "a 0x1p3", "a 1_000", "a", "a 1 soon", "a{b=\"c} 1", "a{b} 1"})
    void aLineThatPrometheusRefusesIsRefused(String page) {
        assertThatIOException().isThrownBy(() -> evaluate("a", page)).withMessageContaining("lacks");
    }

    @Test
    void namesMayBeQuotedAndValuesMayHaveLineBreaks() throws IOException {
        String page = "{\"http.active\",\"k.8\"=\"a\nb\"} 3\n{k=\"\t\", \"http.active\"} 4\n{\"other\"} 5";

        assertThat(evaluate("{'http.active'}", page)).isEqualTo(7);
        assertThat(evaluate("max({'http.active', 'k.8'=~`a.\\w`})", page)).isEqualTo(3);
        assertThat(evaluate("{'http.active', k='\\t', k='\\x09', k='\\u0009'}", page))
                .isEqualTo(4);
    }

    @Test
    void aRegularExpressionNeitherBacktracksNorRecursesOnALongLabel() throws IOException {
        String page = "a{b=\"" + "xy".repeat(20_000) + "\"} 1";

        assertThat(evaluate("a{b=~'(x|y)*', b!~'(.*x){20}z'}", page)).isEqualTo(1);
    }

    @Test
    void aRegularExpressionMayHaveOrdinaryCountsAndIgnoreCase() throws IOException {
        String page = "a{id=\"123E4567-e89b-12d3-a456-426614174000\"} 1";

        assertThat(evaluate("a{id=~'(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'}", page))
                .isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            ``;                   a metric or a number at the end
            rate(calls[5m]);      no range
            irate(calls);         no function but rate
            calls{code=500};      a value in quotes at character 12
            calls{code="5;        a closing quote
            calls{code=~"("};     a regular expression
            a{b=~"((c{999}){999}){999}"};  a regular expression (too large
            a{b=~"c{1,99}\\\\Q\\\\E{0,99}"};  a regular expression (too large
            a{b=~"c{999}", d!~"c{999}"};   a regular expression (too large
            a{b=~"(?i)\u1c80"};            a regular expression (only one in ASCII
            a{b=~"(?si:[a-\\\\x{100}])"};   a regular expression (only one in ASCII
            (a + b;               ')' at the end
            sum by (code) (a);    +, -, * or / at character 5
            """)
    void aMistakeIsPointedOut(String text, String expected) {
        assertThatThrownBy(() -> Query.parse("--rps", text))
                .hasMessageStartingWith("--rps: got")
                .hasMessageContaining("expected " + expected);
    }

    @Test
    void limitsApplyOnlyToTheSeriesThatAreAskedFor() throws IOException {
        String page = IntStream.rangeClosed(0, Scrape.MAX_SERIES)
                .mapToObj(i -> "many{i=\"" + i + "\"} 1\n")
                .collect(Collectors.joining("", "long{a=\"" + "x".repeat(PageParser.MAX_LINE) + "\"} 1\n", "one 1\n"));

        assertThat(evaluate("one + many{i='7'}", page)).isEqualTo(2);
        assertThatIOException().isThrownBy(() -> evaluate("many", page)).withMessageContaining("narrow the queries");
        assertThatIOException().isThrownBy(() -> evaluate("long", page)).withMessageContaining("longer than");
    }

    @Test
    void theDeepestQueryThatIsAllowedCanBeRead() throws IOException {
        int depth = QueryParser.MAX_LENGTH / 2 - 1;

        assertThat(evaluate("(".repeat(depth) + "7" + ")".repeat(depth), "")).isEqualTo(7);
    }

    @Property(seed = "1")
    void anyQueryOnAnyPageGivesANumberOrAClearRefusal(@ForAll("soup") String query, @ForAll("soup") String page) {
        try {
            var unused = evaluate("a", "a" + page) + evaluate(query, PAGE);
        } catch (InvalidValueException | IOException e) {
            assertThat(e).hasMessageMatching("(?s)(query: got .* expected|the line .* lacks) .*");
        }
    }

    @Provide
    Arbitrary<String> soup() {
        return Arbitraries.of(
                        "active", "a", "rate(", "max(", "(", ")", "{", "}", "=", "=~", "\"", "\\", ",", " 1", "/", "\n")
                .list()
                .ofMaxSize(8)
                .map(tokens -> String.join("", tokens));
    }

    /** NaN unless it is known. */
    private static double evaluate(String text, String page) throws IOException {
        return answers(text, page).get(0) instanceof Known known ? known.value() : Double.NaN;
    }

    /** The pages are read a second apart. */
    private static List<Answer> answers(String text, String... pages) throws IOException {
        Query query = Query.parse("query", text);
        List<Answer> answers = new ArrayList<>();
        Scrape scrape = null;
        for (String page : pages) {
            scrape = read(query, page, scrape, answers.size() * 1_000_000_000L);
            answers.add(query.evaluate(scrape));
        }
        return answers;
    }

    private static Scrape read(Query query, String page, Scrape before, long at) throws IOException {
        Scrape scrape = new Scrape(new QuerySet(List.of(query)), before, at);
        Scrape whole = new Scrape(new QuerySet(List.of(query)), before, at);
        PageParser.read(new ByteArrayInputStream(page.getBytes(UTF_8)), page.endsWith("# EOF"), whole);
        // And in pieces, so that names, escapes and characters are cut apart.
        PageParser parser = new PageParser(page.endsWith("# EOF"), scrape);
        for (List<Byte> piece : Lists.partition(Bytes.asList(page.getBytes(UTF_8)), 3)) {
            parser.feed(Bytes.toArray(piece), piece.size());
        }
        parser.finish();
        assertThat(query.evaluate(scrape)).isEqualTo(query.evaluate(whole));
        return scrape;
    }
}
