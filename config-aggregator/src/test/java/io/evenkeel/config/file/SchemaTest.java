package io.evenkeel.config.file;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.config.ConfigJson;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** An editor reads the YAML with a library of its own, and hands the result to a validator. So does this. */
class SchemaTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Schema SCHEMA =
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(ServiceFileParser.schema());

    /** Each is tried in every place. None is wrong only in a way that a schema cannot express, such as a sum. */
    private static final List<String> VALUES = List.of(
            "",
            "~",
            "''",
            "0",
            "2",
            "'2'",
            "2.5",
            "-1",
            "1e12",
            "true",
            "word",
            "a b",
            "5s",
            "1m 30s",
            "5 Seconds",
            "PT5S",
            "5x",
            "pid",
            "Round-Robin",
            "P2C",
            "CPU",
            "'db:80'",
            "'[::1]:80'",
            "'http://db:80'",
            "[]",
            "{}",
            "[cpu, GPU]",
            "[word]",
            "['db:80']",
            "[[]]",
            "[{}]",
            "[~]",
            "{word: []}",
            "{word: 3}",
            "{pid: 30%, static: 70}",
            "{pid: 101}",
            "{pid: }");

    @Test
    void hasExactlyTheParsersKeys() throws IOException {
        JsonNode schema = JSON.readTree(ServiceFileParser.schema());
        assertThat(schema.path("properties").fieldNames()).toIterable().containsExactly(ServiceFileParser.KEYS);
        assertThat(schema.at("/definitions/endpoint/properties").fieldNames())
                .toIterable()
                .containsExactly(ServiceFileParser.ENDPOINT_KEYS);
    }

    @Test
    void agreesWithTheParserOnEveryKindOfValueInEveryPlace() {
        Stream<String> places = Stream.of(
                        Stream.of("X", "unknown: X", "endpoints:\n- address: a:1\n  unknown: X"),
                        Stream.of(ServiceFileParser.KEYS).map(key -> key + ": X"),
                        Stream.of(ServiceFileParser.ENDPOINT_KEYS)
                                .map(key -> "endpoints:\n- " + key + ": X"
                                        + (key.equals("address") ? "" : "\n  address: a:1")))
                .flatMap(group -> group);
        assertThat(places.flatMap(place -> VALUES.stream().map(value -> place.replace("X", value)))
                        .filter(text -> accepts(text)
                                != (ServiceFileParserTest.parse(text).config() != null)))
                .isEmpty();
    }

    @Test
    void statesTheRealDefaults() throws IOException {
        JSON.readTree(ServiceFileParser.schema()).path("properties").forEachEntry((key, property) -> {
            String text = key + ": " + property.path("default");
            assertThat(ServiceFileParserTest.config(text)).as(text).isEqualTo(ServiceConfig.defaults("cart"));
        });
    }

    @Test
    void acceptsTheEffectiveSettings() {
        assertThat(SCHEMA.validate(ConfigJson.write(ServiceFileParserTest.config(ServiceFileParserTest.CLEAN))))
                .isEmpty();
    }

    private static boolean accepts(String yaml) {
        Object loaded =
                new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(yaml);
        JsonNode json = JSON.valueToTree(loaded);
        return SCHEMA.validate(json).isEmpty();
    }
}
