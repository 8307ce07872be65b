package io.evenkeel.db.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Metric;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Effective settings as JSON: what is stored, what the API and {@code check} show, and itself a valid service file. This
 * places the components of {@link ServiceConfig}. The keys for clients, and those within a section, follow from their records.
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
            put(json, "kubernetes", kubernetes);
        }
        Map<String, Double> blend = config.strategy();
        put(json, "strategy", blend.size() == 1 ? blend.keySet().iterator().next() : blend);
        put(json, "metrics", config.metrics().stream().sorted().toList());
        config.orca().ifPresent(orca -> put(json, "orca", orca));
        if (json.get("orca") instanceof ObjectNode orca && !orca.has("inflight")) {
            // A service file may have the scale only beside its metric.
            orca.remove("inflight_scale");
        }
        config.scrape().ifPresent(scrape -> put(json, "scrape", scrape));
        config.healthCheck().ifPresent(check -> {
            ObjectNode section = json.putObject("health_check");
            if (check.isTcp()) {
                section.put("tcp", true);
            }
            section.setAll((ObjectNode) SectionJson.write(check));
        });
        put(json, "interval", config.interval());
        put(json, "expire_after", config.expireAfter());
        put(json, "slow_start", config.slowStart());
        if (!config.capacity().equals(CapacitySettings.DEFAULTS)) {
            put(json, "capacity", config.capacity());
        }
        return json.setAll(write(config.clients()).<ObjectNode>without("level"));
    }

    /** Throws {@link IllegalArgumentException} on anything that {@link #write(ServiceConfig)} cannot have written. */
    public static ServiceConfig read(JsonNode json) {
        JsonNode strategy = json.required("strategy");
        return new ServiceConfig(
                json.required("service").asText(),
                discovery(json),
                strategy.isTextual() ? Map.of(strategy.asText(), 100.0) : map(strategy, JsonNode::asDouble),
                Set.copyOf(List.of(SectionJson.read(json.required("metrics"), Metric[].class))),
                SectionJson.read(json.required("interval"), Duration.class),
                SectionJson.read(json.required("expire_after"), Duration.class),
                SectionJson.read(json.required("slow_start"), Duration.class),
                readClients(json),
                json.optional("orca").map(orca -> SectionJson.read(orca, OrcaSettings.class, OrcaSettings.DEFAULTS)),
                json.optional("scrape")
                        .map(scrape -> SectionJson.read(scrape, ScrapeSettings.class, ScrapeSettings.DEFAULTS)),
                json.optional("health_check")
                        .map(check -> SectionJson.read(check, HealthCheckSettings.class, HealthCheckSettings.DEFAULTS)),
                json.optional("capacity")
                        .map(plan -> SectionJson.read(plan, CapacitySettings.class, CapacitySettings.DEFAULTS))
                        .orElse(CapacitySettings.DEFAULTS));
    }

    /** The settings for clients on their own, as a routing table carries them. */
    public static ObjectNode write(ClientSettings clients) {
        // The subset comes first and the level last, as they always have.
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        clients.subset().ifPresent(size -> json.put("subset", size));
        json.setAll((ObjectNode) SectionJson.write(clients));
        if (clients.datacenters().isEmpty()) {
            json.remove("datacenters");
        }
        return json.set("level", json.remove("level"));
    }

    /** Throws {@link IllegalArgumentException} on anything that {@link #write(ClientSettings)} cannot have written. */
    public static ClientSettings readClients(JsonNode json) {
        return SectionJson.read(json, ClientSettings.class, ClientSettings.DEFAULTS);
    }

    private static Discovery discovery(JsonNode json) {
        if (json.has("kubernetes")) {
            return SectionJson.read(json.required("kubernetes"), Discovery.Kubernetes.class);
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
        put(json, "weight", listing.weight());
        if (!listing.labels().isEmpty()) {
            put(json, "labels", listing.labels());
        }
    }

    private static Listing listing(JsonNode json) {
        return new Listing(
                HostPort.parse("address", json.required("address").asText()),
                json.path("zone").asText(""),
                json.required("weight").asDouble(),
                map(json.path("labels"), JsonNode::asText));
    }

    public static <T> Map<String, T> map(JsonNode json, Function<JsonNode, T> reader) {
        Map<String, T> map = new HashMap<>();
        json.forEachEntry((key, value) -> map.put(key, reader.apply(value)));
        return map;
    }

    private static void put(ObjectNode json, String key, Object value) {
        json.set(key, SectionJson.write(value));
    }
}
