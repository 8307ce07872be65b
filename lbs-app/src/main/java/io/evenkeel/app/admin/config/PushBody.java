package io.evenkeel.app.admin.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.config.file.FileTree;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The body of a push. Files travel as bytes and the server parses them, since it knows which strategies it has. */
public final class PushBody {
    static final int MAX_BYTES = 64 << 20;

    private static final int MAX_PATH = 4096;
    private static final int MAX_ITEMS = 50_000;

    /** Of heap, from parsing to the diff in the answer. */
    private static final long FILE_BYTES = 4 << 10;

    private static final long VALUE_BYTES = 768;

    private static final List<String> KEYS = List.of("source", "tombstone_time", "folders", "files");

    private PushBody() {}

    public static ByteString write(
            String source, Duration tombstoneTime, List<String> folders, List<FileTree.Entry> entries) {
        ObjectNode json = Json.MAPPER
                .createObjectNode()
                .put("source", source)
                .put("tombstone_time", Durations.format(tombstoneTime));
        folders.forEach(json.putArray("folders")::add);
        ArrayNode files = json.putArray("files");
        for (FileTree.Entry entry : entries) {
            ObjectNode file = files.addObject().put("path", entry.path());
            try {
                file.put("content", entry.read());
            } catch (IOException e) {
                file.put("unreadable", FileTree.reason(e));
            }
        }
        ByteString body = ByteString.copyFromUtf8(Json.write(json));
        if (body.size() > MAX_BYTES) {
            throw new InvalidValueException(
                    "push", body.size() + " bytes", "at most " + (MAX_BYTES >> 20) + " MiB; push a folder at a time");
        }
        return body;
    }

    static Submission read(ByteString body, ServiceFileParser parser) {
        // The parser gathers each text as characters, twice over, before it has the string.
        Reservation.current().grow(4L * Math.min(body.size(), 2 * Document.MAX_BYTES));
        JsonNode json;
        try {
            json = Json.MAPPER.readTree(body.newInput());
        } catch (IOException e) {
            throw new InvalidValueException("body", body.toStringUtf8(), "JSON, as `evenkeel config push` sends it");
        }
        json.forEachEntry((key, value) -> {
            if (!KEYS.contains(key)) {
                throw new InvalidValueException("body", key, "only the keys " + String.join(", ", KEYS));
            }
        });
        String source = Submission.requireSource("source", text(json.path("source"), "source"));
        List<ServiceFile> files = new ArrayList<>();
        Set<String> paths = new HashSet<>();
        for (JsonNode file : list(json, "files")) {
            String field = "files[" + files.size() + "]";
            String path = text(file.path("path"), field + ".path");
            if (!paths.add(path)) {
                throw new InvalidValueException(field + ".path", path, "each path once");
            }
            files.add(
                    file.has("unreadable")
                            ? ServiceFile.unreadable(
                                    path, file.path("unreadable").asText())
                            : parse(path, content(file.path("content"), field + ".content"), parser));
        }
        return new Submission(
                source,
                files,
                json.has("folders")
                        ? list(json, "folders")
                                .valueStream()
                                .map(folder -> text(folder, "folders"))
                                .toList()
                        : List.of(),
                json.has("tombstone_time")
                        ? DurationFlag.parse(
                                "tombstone_time", json.path("tombstone_time").asText())
                        : Submission.DEFAULT_TOMBSTONE_TIME,
                false);
    }

    /** What a file takes follows its values and not its bytes, which may be comments. Each value follows a separator. */
    private static ServiceFile parse(String path, byte[] content, ServiceFileParser parser) {
        long values = 0;
        for (byte next : content) {
            values += next == '\n' || next == ',' ? 1 : 0;
        }
        Reservation.current().grow(FILE_BYTES + values * VALUE_BYTES);
        return parser.parse(path, content);
    }

    private static JsonNode list(JsonNode json, String key) {
        JsonNode list = json.path(key);
        if (!list.isArray() || list.size() > MAX_ITEMS) {
            throw new InvalidValueException(key, list, "an array of at most " + MAX_ITEMS);
        }
        return list;
    }

    private static String text(JsonNode value, String field) {
        if (!value.isTextual() || value.asText().length() > MAX_PATH) {
            throw new InvalidValueException(field, value, "a string of at most " + MAX_PATH + " characters");
        }
        return value.asText();
    }

    private static byte[] content(JsonNode value, String field) {
        try {
            return Base64.getDecoder().decode(value.isTextual() ? value.asText() : "?");
        } catch (IllegalArgumentException e) {
            throw new InvalidValueException(field, value.asText(), "the file's bytes in base64");
        }
    }
}
