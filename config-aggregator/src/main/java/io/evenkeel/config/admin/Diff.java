package io.evenkeel.config.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Sets;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.settings.ConfigJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Differences between settings, one line for each key or endpoint, marked {@code -} and {@code +}. */
public final class Diff {
    private static final Pattern PLAIN = Pattern.compile("(?i)(?!null$)\\w[\\w./:-]*(?<!:)");

    private Diff() {}

    public static List<String> between(ServiceConfig before, ServiceConfig after) {
        Map<String, String> old = settings(before);
        Map<String, String> next = settings(after);
        List<String> lines = new ArrayList<>();
        for (String key : Sets.union(old.keySet(), next.keySet())) {
            if (!Objects.equals(old.get(key), next.get(key))) {
                if (old.containsKey(key)) {
                    lines.add("- " + key + ": " + old.get(key));
                }
                if (next.containsKey(key)) {
                    lines.add("+ " + key + ": " + next.get(key));
                }
            }
        }
        return lines;
    }

    private static Map<String, String> settings(ServiceConfig config) {
        Map<String, String> settings = new LinkedHashMap<>();
        ConfigJson.write(config).forEachEntry((key, value) -> {
            if (key.equals("endpoints") && !value.isEmpty()) {
                for (JsonNode endpoint : value) {
                    String address = ((ObjectNode) endpoint).remove("address").asText();
                    settings.put("endpoint " + address, flow(endpoint));
                }
            } else if (key.equals("cluster") || key.equals("datacenters")) {
                value.forEachEntry((inner, part) -> settings.put(key + "." + inner, flow(part)));
            } else {
                settings.put(key, flow(value));
            }
        });
        return settings;
    }

    /** As YAML on one line, quoted only where it must be. */
    public static String flow(JsonNode value) {
        if (value.isObject()) {
            return value.propertyStream()
                    .map(entry -> scalar(entry.getKey()) + ": " + flow(entry.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        return value.isArray()
                ? value.valueStream().map(Diff::flow).collect(Collectors.joining(", ", "[", "]"))
                : value.isTextual() ? scalar(value.asText()) : value.asText();
    }

    private static String scalar(String text) {
        return PLAIN.matcher(text).matches() ? text : TextNode.valueOf(text).toString();
    }
}
