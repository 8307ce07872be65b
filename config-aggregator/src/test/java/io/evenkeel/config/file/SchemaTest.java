package io.evenkeel.config.file;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableList;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.evenkeel.config.yaml.Problem;
import io.evenkeel.db.config.ConfigJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** An editor reads the YAML with a library of its own, and hands the result to a validator. So does this. */
class SchemaTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Schema SCHEMA =
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(ServiceFileParser.schema());

    private static final Map<String, String> NEEDED = Map.of("address", "'a:1'", "server_name", "a", "ca_file", "a");

    /** Each is tried in every place. None is wrong only in a way that a schema cannot express, such as a sum. */
    private static final List<String> VALUES = List.of(
            "",
            "~",
            "''",
            "0",
            "2",
            "'2'",
            "0.5",
            "-1",
            "2000000000",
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
            "{pid: }",
            "{east: {west: 100}}",
            "All",
            "Off",
            "5xx",
            "HTTP2",
            "50%");

    /** A mapping that the schema describes, and a valid file with that mapping at {@code X}. */
    private record Section(String file, JsonNode properties) {
        /** The file with one key set, beside the keys that cannot be left out. */
        String with(String key, String value) {
            Map<String, String> keys = new HashMap<>(NEEDED);
            keys.keySet().removeIf(needed -> !properties.has(needed));
            keys.put(key, value);
            if (keys.containsKey("cert_file") || keys.containsKey("key_file")) {
                keys.putIfAbsent("cert_file", value);
                keys.putIfAbsent("key_file", value);
            }
            if (key.equals("inflight_scale")) {
                keys.put("inflight", "a");
            }
            return file.replace(
                            "X",
                            "{" + Joiner.on(", ").withKeyValueSeparator(": ").join(keys) + " }")
                    .replace("{orca:", "{endpoints: [], orca:");
        }

        List<String> keys() {
            return ImmutableList.copyOf(properties.fieldNames());
        }
    }

    @Test
    void hasExactlyTheParsersKeys() throws IOException {
        assertThat(sections()).hasSize(9).allSatisfy(section -> {
            String file = section.with("unknown", "1");
            assertThat(accepts(file)).isFalse();
            assertThat(ServiceFileParserTest.parse(file).problems())
                    .extracting(Problem::expected)
                    .containsExactly("a known key (" + String.join(", ", section.keys()) + ")");
        });
    }

    @Test
    void agreesWithTheParserOnEveryKindOfValueInEveryPlace() throws IOException {
        List<String> files = new ArrayList<>(VALUES);
        for (Section section : sections()) {
            section.keys().forEach(key -> VALUES.forEach(value -> files.add(section.with(key, value))));
        }
        assertThat(files)
                .filteredOn(text ->
                        accepts(text) != (ServiceFileParserTest.parse(text).config() != null))
                .isEmpty();
    }

    @Test
    void statesTheRealDefaults() throws IOException {
        for (Section section : sections()) {
            section.properties()
                    .forEachEntry((key, property) -> property.optional("default")
                            .ifPresent(stated -> assertThat(
                                            ServiceFileParserTest.config(section.with(key, stated.toString())))
                                    .isEqualTo(ServiceFileParserTest.config(section.with(key, "")))));
        }
    }

    @Test
    void acceptsTheEffectiveSettings() {
        assertThat(SCHEMA.validate(ConfigJson.write(ServiceFileParserTest.config(ServiceFileParserTest.CLEAN))))
                .isEmpty();
    }

    private static List<Section> sections() throws IOException {
        List<Section> sections = new ArrayList<>();
        collect("X", JSON.readTree(ServiceFileParser.schema()), sections);
        return sections;
    }

    private static void collect(String file, JsonNode schema, List<Section> sections) {
        schema.path("anyOf").forEach(choice -> collect(file, choice, sections));
        schema.optional("items").ifPresent(items -> collect(file.replace("X", "[X]"), items, sections));
        schema.optional("properties").ifPresent(properties -> {
            sections.add(new Section(file, properties));
            properties.forEachEntry((key, inner) -> collect(file.replace("X", "{" + key + ": X}"), inner, sections));
        });
    }

    private static boolean accepts(String yaml) {
        Object loaded =
                new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(yaml);
        JsonNode json = JSON.valueToTree(loaded);
        return SCHEMA.validate(json).isEmpty();
    }
}
