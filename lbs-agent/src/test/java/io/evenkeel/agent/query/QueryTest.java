package io.evenkeel.agent.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.io.StringReader;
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
    void aRateSurvivesCountersThatRestartAppearAndVanish() throws IOException {
        Query query = Query.parse("--rps", "rate(calls)");
        Scrape before = read(query, "calls{w=\"1\"} 100\ncalls{w=\"2\"} 500\ncalls{w=\"3\"} 900\n", 0);
        Scrape now = read(query, "calls{w=\"1\"} 110\ncalls{w=\"2\"} 4\ncalls{w=\"4\"} 6\n", 2_000_000_000L);

        assertThat(query.evaluate(before, now, Double.NaN)).isEqualTo((10 + 4 + 6) / 2.0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            ``;                   a metric or a number at the end
            rate(calls[5m]);      no range
            irate(calls);         no function but rate
            calls{code=500};      a value in quotes at character 12
            calls{code="5;        a closing quote
            calls{code=~"("};     a regular expression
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
                .collect(Collectors.joining("", "long{a=\"" + "x".repeat(Scrape.MAX_LINE) + "\"} 1\n", "one 1\n"));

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

    private static double evaluate(String text, String page) throws IOException {
        Query query = Query.parse("query", text);
        return query.evaluate(null, read(query, page, 0), Double.NaN);
    }

    private static Scrape read(Query query, String page, long at) throws IOException {
        return Scrape.read(new StringReader(page), List.of(query), at);
    }
}
