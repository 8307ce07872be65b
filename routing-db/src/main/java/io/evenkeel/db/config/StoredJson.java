package io.evenkeel.db.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredService.Origin;
import io.evenkeel.db.config.StoredService.Refusal;
import io.evenkeel.db.settings.ConfigJson;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;

/**
 * Services and their histories as JSON, in the routing DB and in backups alike. The readers throw {@link
 * IllegalArgumentException} on anything that the writers cannot have written.
 */
public final class StoredJson {
    /** Raised only for a change that an older release would misread. A new key is not one. */
    public static final int FORMAT = 1;

    private StoredJson() {}

    public static ObjectNode write(StoredService stored) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("service", stored.service());
        Accepted accepted = stored.accepted();
        if (accepted != null) {
            json.set("current", write(accepted.revision()));
            json.put("source", accepted.origin().source())
                    .put("file", accepted.origin().file())
                    .put("digest", accepted.origin().digest())
                    .put("held", accepted.held());
        }
        stored.tombstonedUntil().ifPresent(until -> json.put("tombstoned_until", until.toString()));
        stored.refusals()
                .forEach((source, refusal) -> json.withObjectProperty("refusals")
                        .putObject(source)
                        .put("file", refusal.file())
                        .put("reason", refusal.reason()));
        return json;
    }

    public static StoredService readService(JsonNode json) {
        return new StoredService(
                Names.requireName("service", text(json, "service")),
                json.has("current") ? accepted(json) : null,
                ConfigJson.map(
                        json.path("refusals"), refusal -> new Refusal(text(refusal, "file"), text(refusal, "reason"))));
    }

    public static ArrayNode write(List<Revision> history) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        history.forEach(revision -> json.add(write(revision)));
        return json;
    }

    public static List<Revision> readHistory(JsonNode json) {
        return json.valueStream().map(StoredJson::revision).toList();
    }

    public static ObjectNode write(Revision revision) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("revision", revision.number())
                .put("time", revision.time().toString())
                .put("source", revision.source())
                .put("cause", revision.cause())
                .set("config", ConfigJson.write(revision.config()));
    }

    private static Accepted accepted(JsonNode json) {
        return new Accepted(
                revision(json.required("current")),
                new Origin(text(json, "source"), text(json, "file"), text(json, "digest")),
                json.required("held").asBoolean(),
                json.has("tombstoned_until") ? time(json, "tombstoned_until") : null);
    }

    static Revision revision(JsonNode json) {
        return new Revision(
                json.required("revision").asLong(),
                time(json, "time"),
                text(json, "source"),
                text(json, "cause"),
                ConfigJson.read(json.required("config")));
    }

    private static String text(JsonNode json, String key) {
        return json.required(key).asText();
    }

    private static Instant time(JsonNode json, String key) {
        try {
            return Instant.parse(text(json, key));
        } catch (DateTimeParseException e) {
            throw new InvalidValueException(key, text(json, key), "a time such as 2030-01-31T12:00:00Z");
        }
    }
}
