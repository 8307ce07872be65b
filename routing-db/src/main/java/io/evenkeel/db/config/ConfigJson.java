package io.evenkeel.db.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.Durations;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Metric;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Effective settings as JSON: what is stored, what the API and {@code check} show, and itself a valid service file.
 *
 * <p>Stored values outlive releases. So a key added later must be read with a default, never with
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
        } else if (config.discovery() instanceof Discovery.Kubernetes kubernetes) {
            json.putObject("kubernetes")
                    .put("namespace", kubernetes.namespace())
                    .put("service", kubernetes.service())
                    .put("port", kubernetes.port());
        }
        if (config.strategy().size() == 1) {
            json.put("strategy", config.strategy().keySet().iterator().next());
        } else {
            putShares(json.putObject("strategy"), config.strategy());
        }
        ArrayNode metrics = json.putArray("metrics");
        config.metrics().stream().sorted().forEach(metric -> metrics.add(word(metric)));
        config.orca().ifPresent(orca -> write(orca, json.putObject("orca")));
        json.put("interval", Durations.format(config.interval()))
                .put("expire_after", Durations.format(config.expireAfter()))
                .put("slow_start", Durations.format(config.slowStart()));
        return write(config.clients(), json);
    }

    /** The settings for clients on their own, as a routing table carries them. */
    public static ObjectNode write(ClientSettings clients) {
        return write(clients, JsonNodeFactory.instance.objectNode()).put("level", clients.level());
    }

    /** Throws {@link IllegalArgumentException} on anything that {@link #write(ClientSettings)} cannot have written. */
    public static ClientSettings readClients(JsonNode json) {
        return new ClientSettings(
                constant(ClientSettings.Picker.class, json.required("picker")),
                json.has("subset") ? OptionalInt.of(json.required("subset").asInt()) : OptionalInt.empty(),
                json.path("zone_affinity").asBoolean(),
                map(json.path("datacenters"), row -> map(row, JsonNode::asDouble)),
                json.path("level").asBoolean(),
                json.optional("cluster").map(ClusterJson::read).orElse(ClusterSettings.DEFAULTS));
    }

    /** Throws {@link IllegalArgumentException} on anything that {@link #write(ServiceConfig)} cannot have written. */
    static ServiceConfig read(JsonNode json) {
        JsonNode strategy = json.required("strategy");
        return new ServiceConfig(
                json.required("service").asText(),
                discovery(json),
                strategy.isTextual() ? Map.of(strategy.asText(), 100.0) : map(strategy, JsonNode::asDouble),
                json.required("metrics")
                        .valueStream()
                        .map(metric -> constant(Metric.class, metric))
                        .collect(Collectors.toSet()),
                duration(json.required("interval")),
                duration(json.required("expire_after")),
                duration(json.required("slow_start")),
                readClients(json),
                json.optional("orca").map(ConfigJson::orca));
    }

    private static ObjectNode write(ClientSettings clients, ObjectNode json) {
        clients.subset().ifPresent(size -> json.put("subset", size));
        json.put("picker", word(clients.picker())).put("zone_affinity", clients.zoneAffinity());
        new TreeMap<>(clients.datacenters())
                .forEach((from, row) ->
                        putShares(json.withObjectProperty("datacenters").putObject(from), row));
        ClusterJson.write(clients.cluster(), json.putObject("cluster"));
        return json;
    }

    private static void write(OrcaSettings orca, ObjectNode json) {
        orca.inflight()
                .ifPresent(name -> putNumber(json.put("inflight", name), "inflight_scale", orca.inflightScale()));
        orca.gpu().ifPresent(name -> json.put("gpu", name));
    }

    private static OrcaSettings orca(JsonNode json) {
        return new OrcaSettings(
                json.optional("inflight").map(JsonNode::asText),
                json.path("inflight_scale").asDouble(OrcaSettings.DEFAULTS.inflightScale()),
                json.optional("gpu").map(JsonNode::asText));
    }

    private static Discovery discovery(JsonNode json) {
        if (json.has("kubernetes")) {
            JsonNode kubernetes = json.required("kubernetes");
            return new Discovery.Kubernetes(
                    kubernetes.required("namespace").asText(),
                    kubernetes.required("service").asText(),
                    kubernetes.required("port").asText());
        }
        return json.has("endpoints")
                ? new Discovery.Fixed(json.required("endpoints")
                        .valueStream()
                        .map(ConfigJson::listing)
                        .toList())
                : new Discovery.ByReport();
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

    private static void putShares(ObjectNode json, Map<String, Double> shares) {
        new TreeMap<>(shares).forEach((name, share) -> putNumber(json, name, share));
    }

    /** 2, not 2.0. */
    private static void putNumber(ObjectNode json, String key, double number) {
        if (number == (int) number) {
            json.put(key, (int) number);
        } else {
            json.put(key, number);
        }
    }

    static Duration duration(JsonNode text) {
        return Durations.parse("duration", text.asText());
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static <E extends Enum<E>> E constant(Class<E> type, JsonNode word) {
        return Enum.valueOf(type, word.asText().toUpperCase(Locale.ROOT));
    }
}
