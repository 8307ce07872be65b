package io.evenkeel.config.file;

import static io.evenkeel.config.file.ServiceFileParserTest.parse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.config.admin.Diff;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredJson;
import io.evenkeel.db.settings.ConfigJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/**
 * Holds together the places that know a service file's keys: the parser, the JSON Schema, the stored JSON and the manual.
 * Each failure says what to add.
 */
class ServiceFileKeysTest {
    private static final Path MANUAL = Path.of("../docs/configure/service-files.md");
    /** A table's row that starts with a key, and its next cell. */
    private static final Pattern ROW = Pattern.compile("^\\| `([a-z0-9_.]+)` \\|([^|]*)\\|", Pattern.MULTILINE);

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Schema SCHEMA =
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(ServiceFileParser.schema());

    /** A valid value for each key that its section cannot do without. */
    private static final Map<String, String> NEEDED = Map.of(
            "address", "'a:1'", "server_name", "a", "ca_file", "a", "label", "a", "percent", "{a: 1}", "to", "[a]");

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
            "'db:81'",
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
            "Ring",
            "Source-IP",
            "prompt",
            "a-bin",
            "':path'",
            "/a?b=c",
            "//a",
            "vLLM",
            "TCP",
            "None",
            "50%");

    /** A mapping that the schema describes, and a valid file with that mapping at {@code X}. {@code prefix} leads to its keys. */
    private record Section(String prefix, String file, JsonNode properties) {
        /** The file with one key set, beside the keys that cannot be left out. */
        String with(String key, String value) {
            Map<String, String> keys = new HashMap<>(NEEDED);
            keys.keySet().removeIf(needed -> !properties.has(needed));
            keys.put(key, value);
            if (keys.containsKey("cert_file") || keys.containsKey("key_file")) {
                keys.putIfAbsent("cert_file", value);
                keys.putIfAbsent("key_file", value);
            }
            if (properties.has("cookie") && !key.equals("cookie")) {
                keys.putIfAbsent("header", "a");
            }
            if (key.equals("inflight_scale")) {
                keys.put("inflight", "a");
            }
            return file.replace(
                            "X",
                            "{" + Joiner.on(", ").withKeyValueSeparator(": ").join(keys) + " }")
                    .replace("{orca:", "{endpoints: [], orca:")
                    .replace("{scrape:", "{kubernetes: {}, scrape:")
                    .replace("{health_check:", "{endpoints: [], health_check:");
        }

        List<String> keys() {
            return ImmutableList.copyOf(properties.fieldNames());
        }
    }

    private record Key(Section section, String name) {
        JsonNode schema() {
            return section.properties().get(name);
        }

        ServiceFile setTo(String value) {
            return parse(section.with(name, value));
        }

        JsonNode in(JsonNode settings) {
            return settings.at("/" + toString().replace('.', '/').replace("endpoints/", "endpoints/0/"));
        }

        @Override
        public String toString() {
            return section.prefix() + name;
        }
    }

    @Test
    void theSchemaHasExactlyTheParsersKeys() throws IOException {
        assertThat(sections()).hasSizeGreaterThanOrEqualTo(9).allSatisfy(section -> {
            String file = section.with("unknown", "1");
            assertThat(accepts(file))
                    .as("service.schema.json needs additionalProperties: false, to refuse %s", file)
                    .isFalse();
            assertThat(parse(file).problems())
                    .extracting(Problem::expected)
                    .as(
                            "service.schema.json and the parser's fields(…) need the same keys in the same order, and NEEDED those that are required, for %s",
                            file)
                    .containsExactly("a known key (" + String.join(", ", section.keys()) + ")");
        });
    }

    @Test
    void theSchemaAgreesWithTheParserOnEveryKindOfValueInEveryPlace() throws IOException {
        List<String> files = new ArrayList<>(VALUES);
        for (Section section : sections()) {
            section.keys().forEach(key -> VALUES.forEach(value -> files.add(section.with(key, value))));
        }
        assertThat(files)
                .filteredOn(text -> accepts(text) != (parse(text).config() != null))
                .as("only one of service.schema.json and the parser accepts these; give both the same type and range")
                .isEmpty();
    }

    @Test
    void theSchemaStatesTheRealDefaults() throws IOException {
        assertThat(keys()).allSatisfy(key -> {
            ServiceFile unset = key.setTo("");
            if (key.schema().has("default")) {
                assertThat(key.setTo(key.schema().get("default").toString()).config())
                        .as("service.schema.json and the parser need the same default for %s", key)
                        .isNotNull()
                        .isEqualTo(unset.config());
            } else if (unset.config() != null
                    && !key.schema().path("description").asText().contains("Default:")) {
                assertThat(key.in(ConfigJson.write(unset.config())).isValueNode())
                        .as("service.schema.json needs a \"default\" for %s, or \"Default: …\" in its description", key)
                        .isFalse();
            }
        });
    }

    @Test
    void everyKeyChangesTheSettingsAndIsStored() throws IOException {
        // A section is tried through its keys.
        assertThat(keys())
                .filteredOn(key -> key.schema().findValue("properties") == null)
                .allSatisfy(key -> {
                    Set<ServiceConfig> configs = VALUES.stream()
                            .map(value -> key.setTo(value).config())
                            .filter(Objects::nonNull)
                            .collect(Collectors.toSet());
                    assertThat(configs)
                            .as("%s changes nothing: read it in the parser, or add a valid value for it to VALUES", key)
                            .hasSizeGreaterThan(1);
                    for (ServiceConfig config : configs) {
                        List<Revision> history = List.of(new Revision(1, Instant.EPOCH, "files", "cart.yaml", config));
                        assertThat(StoredJson.readHistory(StoredJson.write(history)))
                                .as("%s is lost in the routing DB: write and read it in ConfigJson", key)
                                .isEqualTo(history);
                        assertThat(parse(ConfigJson.write(config).toString()).config())
                                .as(
                                        "%s must be stored as a service file has it: give its record's component that name and shape",
                                        key)
                                .isEqualTo(config);
                    }
                });
    }

    @Test
    void theManualHasARowForEachKeyWithItsDefault() throws IOException {
        Map<String, String> defaults = ROW.matcher(Files.readString(MANUAL))
                .results()
                .collect(Collectors.toMap(
                        row -> row.group(1), row -> row.group(2).strip()));

        assertThat(defaults.keySet())
                .as("%s needs one row for each key: | `section.key` | `default` | meaning |", MANUAL)
                .containsExactlyInAnyOrderElementsOf(Lists.transform(keys(), Key::toString));
        assertThat(keys())
                .filteredOn(key -> key.schema().has("default"))
                .allSatisfy(key -> assertThat(defaults.get(key.toString()))
                        .as("%s needs the schema's default for %s", MANUAL, key)
                        .startsWith("`" + Diff.flow(key.schema().get("default")) + "`"));
    }

    @Test
    void theSchemaAcceptsTheEffectiveSettings() {
        assertThat(SCHEMA.validate(ConfigJson.write(ServiceFileParserTest.config(ServiceFileParserTest.CLEAN))))
                .isEmpty();
    }

    private static List<Key> keys() throws IOException {
        return sections().stream()
                .flatMap(section -> section.keys().stream().map(name -> new Key(section, name)))
                .toList();
    }

    private static List<Section> sections() throws IOException {
        List<Section> sections = new ArrayList<>();
        collect("", "X", JSON.readTree(ServiceFileParser.schema()), sections);
        return sections;
    }

    private static void collect(String prefix, String file, JsonNode schema, List<Section> sections) {
        schema.path("anyOf").forEach(choice -> collect(prefix, file, choice, sections));
        schema.optional("items").ifPresent(items -> collect(prefix, file.replace("X", "[X]"), items, sections));
        schema.optional("properties").ifPresent(properties -> {
            sections.add(new Section(prefix, file, properties));
            properties.forEachEntry((key, inner) ->
                    collect(prefix + key + ".", file.replace("X", "{" + key + ": X}"), inner, sections));
        });
    }

    /** An editor reads the YAML with a library of its own, and hands the result to a validator. So does this. */
    private static boolean accepts(String yaml) {
        Object loaded =
                new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(yaml);
        JsonNode json = JSON.valueToTree(loaded);
        return SCHEMA.validate(json).isEmpty();
    }
}
