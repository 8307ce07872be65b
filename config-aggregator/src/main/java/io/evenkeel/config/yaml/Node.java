package io.evenkeel.config.yaml;

import java.util.List;
import java.util.Map;

/** YAML with aliases and merge keys resolved. Scalars stay text, so a zone called {@code no} or {@code 01} survives. */
sealed interface Node {
    int line();

    /** A key that is missing, left empty, {@code ~} or {@code null}. */
    record Absent(int line) implements Node {}

    record Scalar(int line, String text) implements Node {}

    record Sequence(int line, List<Node> items) implements Node {}

    record Mapping(int line, Map<String, Entry> entries) implements Node {}

    record Entry(int keyLine, Node value) {}
}
