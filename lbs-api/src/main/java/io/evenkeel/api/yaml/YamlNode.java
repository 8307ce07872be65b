package io.evenkeel.api.yaml;

import java.util.List;
import java.util.Map;

/** YAML with aliases and merge keys resolved. Scalars stay text, so a zone called {@code no} or {@code 01} survives. */
sealed interface YamlNode {
    int line();

    /** A key that is missing, left empty, {@code ~} or {@code null}. */
    record Absent(int line) implements YamlNode {}

    record Scalar(int line, String text) implements YamlNode {}

    record Sequence(int line, List<YamlNode> items) implements YamlNode {}

    record Mapping(int line, Map<String, Entry> entries) implements YamlNode {}

    record Entry(int keyLine, YamlNode value) {}
}
