package io.evenkeel.db.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.AffinitySettings.Hash;
import io.evenkeel.api.AffinitySettings.KeySource;
import java.util.Arrays;
import java.util.Locale;

/** {@code affinity} as a service file has it, which is a word or a mapping. Only a routing table can add {@code spilling}. */
final class AffinityJson {
    private AffinityJson() {}

    static JsonNode write(AffinitySettings affinity) {
        if (affinity.name().isEmpty() && !affinity.spilling()) {
            return TextNode.valueOf(word(affinity.key()));
        }
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put(word(affinity.key()), affinity.name())
                .put("hash", word(affinity.hash()));
        return affinity.spilling() ? json.put("spilling", true) : json;
    }

    static AffinitySettings read(JsonNode json) {
        KeySource key = Arrays.stream(KeySource.values())
                .filter(kind -> json.has(word(kind)) || json.asText().equals(word(kind)))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("affinity names no key: " + json));
        return new AffinitySettings(
                key,
                json.path(word(key)).asText(),
                json.path("hash").asText().equals(word(Hash.RING)) ? Hash.RING : Hash.MAGLEV,
                json.path("spilling").asBoolean());
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
