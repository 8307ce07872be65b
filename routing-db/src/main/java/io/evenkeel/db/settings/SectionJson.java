package io.evenkeel.db.settings;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClusterSettings.RetryOn;
import io.evenkeel.api.Durations;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;

/**
 * The records of a service's settings as JSON. A component is a key, in snake case, and an empty {@code Optional} is left
 * out. So a new component needs no code here, and renaming one changes the stored format.
 */
final class SectionJson {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_ABSENT, JsonInclude.Include.ALWAYS))
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
            // A later release may have written more keys. A missing one must not pass for 0 or null.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(
                    DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
                    DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
            // A stored list replaces the default one, and does not add to it.
            .withConfigOverride(ArrayNode.class, lists -> lists.setMergeable(false))
            .addModule(new Jdk8Module())
            .addModule(new SimpleModule()
                    .addSerializer(Double.class, writer(SectionJson::number))
                    .addSerializer(double.class, writer(SectionJson::number))
                    .addSerializer(Enum.class, writer(word -> word.name().toLowerCase(Locale.ROOT)))
                    .addSerializer(Duration.class, writer(Durations::format))
                    .addDeserializer(Duration.class, reader(text -> Durations.parse("duration", text)))
                    .addSerializer(AffinitySettings.class, writer(AffinityJson::write))
                    .addDeserializer(AffinitySettings.class, treeReader(AffinityJson::read))
                    .addSerializer(RetryOn.class, writer(RetryOn::word))
                    .addDeserializer(RetryOn.class, reader(RetryOn::of)))
            .build();

    private SectionJson() {}

    static JsonNode write(Object value) {
        return JSON.valueToTree(value);
    }

    /** Throws {@link IllegalArgumentException} if a key is wrong, or is missing and not optional. */
    static <T> T read(JsonNode json, Class<T> type) {
        return JSON.convertValue(json, type);
    }

    /** The same, where a missing key has its value in {@code defaults}. */
    static <T> T read(JsonNode json, Class<T> type, T defaults) {
        try {
            ObjectNode merged = JSON.valueToTree(defaults);
            return read(JSON.updateValue(merged, json), type);
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /** 2, not 2.0. */
    private static JsonNode number(double number) {
        return number == (int) number ? IntNode.valueOf((int) number) : DoubleNode.valueOf(number);
    }

    private static <T> JsonSerializer<T> writer(Function<T, Object> convert) {
        return new JsonSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator out, SerializerProvider provider) throws IOException {
                provider.defaultSerializeValue(convert.apply(value), out);
            }
        };
    }

    private static <T> JsonDeserializer<T> reader(Function<String, T> parse) {
        return treeReader(json -> parse.apply(json.asText()));
    }

    private static <T> JsonDeserializer<T> treeReader(Function<JsonNode, T> parse) {
        return new JsonDeserializer<>() {
            @Override
            public T deserialize(JsonParser in, DeserializationContext context) throws IOException {
                return parse.apply(context.readTree(in));
            }
        };
    }
}
