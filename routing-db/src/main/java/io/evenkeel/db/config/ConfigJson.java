package io.evenkeel.db.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Durations;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Effective settings as JSON: what is stored, what the API and {@code check} show, and itself a valid service file.
 *
 * <p>Stored values outlive releases. So a key added later must be read with {@code path} and a default, never with
 * {@code required}, and keys that this release does not know are passed over.
 */
public final class ConfigJson {
    private ConfigJson() {}

    /** Equal settings give the same text. */
    public static ObjectNode write(ServiceConfig config) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("service", config.service());
        if (config.discovery() instanceof Discovery.Fixed fixed) {
            ArrayNode endpoints = json.putArray("endpoints");
            fixed.endpoints().forEach(listing -> write(listing, endpoints.addObject()));
        }
        if (config.strategy().size() == 1) {
            json.put("strategy", config.strategy().keySet().iterator().next());
        } else {
            ObjectNode blend = json.putObject("strategy");
            new TreeMap<>(config.strategy()).forEach((name, share) -> putNumber(blend, name, share));
        }
        ArrayNode metrics = json.putArray("metrics");
        config.metrics().stream().sorted().forEach(metric -> metrics.add(word(metric)));
        return json.put("interval", Durations.format(config.interval()))
                .put("expire_after", Durations.format(config.expireAfter()))
                .put("slow_start", Durations.format(config.slowStart()))
                .put("picker", word(config.clients().picker()));
    }

    /** Throws {@link IllegalArgumentException} on anything that {@link #write} cannot have written. */
    static ServiceConfig read(JsonNode json) {
        JsonNode strategy = json.required("strategy");
        return new ServiceConfig(
                json.required("service").asText(),
                json.has("endpoints")
                        ? new Discovery.Fixed(json.required("endpoints")
                                .valueStream()
                                .map(ConfigJson::listing)
                                .toList())
                        : new Discovery.ByReport(),
                strategy.isTextual() ? Map.of(strategy.asText(), 100.0) : map(strategy, JsonNode::asDouble),
                json.required("metrics")
                        .valueStream()
                        .map(metric -> constant(Metric.class, metric))
                        .collect(Collectors.toSet()),
                duration(json, "interval"),
                duration(json, "expire_after"),
                duration(json, "slow_start"),
                new ClientSettings(constant(ClientSettings.Picker.class, json.required("picker"))));
    }

    private static void write(Listing listing, ObjectNode json) {
        json.put("address", listing.address().toString());
        if (!listing.zone().isEmpty()) {
            json.put("zone", listing.zone());
        }
        putNumber(json, "weight", listing.weight());
        if (!listing.labels().isEmpty()) {
            ObjectNode labels = json.putObject("labels");
            new TreeMap<>(listing.labels()).forEach(labels::put);
        }
    }

    private static Listing listing(JsonNode json) {
        return new Listing(
                HostPort.parse("address", json.required("address").asText()),
                json.path("zone").asText(""),
                json.required("weight").asDouble(),
                map(json.path("labels"), JsonNode::asText));
    }

    static <T> Map<String, T> map(JsonNode json, Function<JsonNode, T> reader) {
        Map<String, T> map = new HashMap<>();
        json.forEachEntry((key, value) -> map.put(key, reader.apply(value)));
        return map;
    }

    /** 2, not 2.0. */
    private static void putNumber(ObjectNode json, String key, double number) {
        if (number == (int) number) {
            json.put(key, (int) number);
        } else {
            json.put(key, number);
        }
    }

    private static Duration duration(JsonNode json, String key) {
        return Durations.parse(key, json.required(key).asText());
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static <E extends Enum<E>> E constant(Class<E> type, JsonNode word) {
        return Enum.valueOf(type, word.asText().toUpperCase(Locale.ROOT));
    }
}
