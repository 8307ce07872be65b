package io.evenkeel.app.cli.bootstrap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.transport.http.Json;
import java.util.Arrays;

/** Lets a bootstrap be written the way its client's manual shows it. */
final class JsonTemplate {
    private JsonTemplate() {}

    /** Parses a JSON object in which each {@code %s} stands for one whole value, encoded as JSON. */
    static ObjectNode json(String template, Object... values) {
        Object[] encoded = Arrays.stream(values).map(Json::write).toArray();
        try {
            return (ObjectNode) Json.MAPPER.readTree(template.formatted(encoded));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("malformed template: " + template, e);
        }
    }
}
