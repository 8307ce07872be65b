package io.evenkeel.config.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.hash.HashingOutputStream;
import com.google.common.io.CharStreams;
import com.google.common.io.CountingOutputStream;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.config.merge.Histories;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.db.Contents;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredJson;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredSettings;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * The stored configuration at one time. As a file it is JSON, one value a line: a header, each service with its history, and the
 * SHA-256 of all lines before the last. Line endings and the Unicode encoding do not count.
 *
 * @param unreadable services and histories that are left out, because their stored value could not be read
 */
public record Backup(Instant taken, List<Service> services, List<String> unreadable) {
    public static final int MAX_BYTES = 256 << 20;

    private static final int LAST_LINE_BYTES = 100;
    private static final String MARK = "evenkeel_backup";
    private static final String EXPECTED =
            "a file written by `evenkeel config backup`, in UTF-8 or in UTF-16 with a byte order mark";
    private static final ObjectMapper JSON = new ObjectMapper();

    /** A service, with its earlier revisions from the oldest on. */
    public record Service(String name, Accepted accepted, List<Revision> history) {}

    /** Refusals are left out: they are about files, which will say so again. */
    public static Backup take(StoredSettings config, Instant now) {
        Snapshot snapshot = Snapshot.read(config);
        Contents<List<Revision>> histories = config.histories().list();
        List<String> unreadable =
                new ArrayList<>(new TreeSet<>(snapshot.unreadable().keySet()));
        List<Service> services = new ArrayList<>();
        new TreeMap<>(snapshot.services()).forEach((name, stored) -> {
            Accepted accepted = stored.accepted();
            if (accepted != null) {
                Stored<List<Revision>> history = histories.values().getOrDefault(name, new Stored<>(List.of(), 0));
                if (histories.unreadable().containsKey(name)) {
                    unreadable.add("the history of " + name);
                }
                services.add(new Service(name, accepted, Histories.before(accepted.revision(), history.value())));
            }
        });
        return new Backup(now.truncatedTo(ChronoUnit.MILLIS), services, unreadable);
    }

    /** Throws {@link InvalidValueException} if it would be too large to restore. */
    public byte[] encode() {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try {
            writeTo(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file.toByteArray();
    }

    /** The same, a line at a time. */
    public void writeTo(OutputStream file) throws IOException {
        HashingOutputStream hashed = new HashingOutputStream(Hashing.sha256(), file);
        CountingOutputStream out = new CountingOutputStream(hashed);
        ObjectNode header = JSON.createObjectNode().put(MARK, StoredJson.FORMAT).put("taken", taken.toString());
        unreadable.forEach(header.putArray("unreadable")::add);
        writeLine(out, header);
        for (Service service : services) {
            ObjectNode json = StoredJson.write(new StoredService(service.name(), service.accepted(), Map.of()));
            writeLine(out, json.set("history", StoredJson.write(service.history())));
        }
        file.write((JSON.createObjectNode().put("sha256", hashed.hash().toString()) + "\n").getBytes(UTF_8));
    }

    /** Throws {@link InvalidValueException} unless all of it is sound. */
    public static Backup decode(byte[] bytes) {
        List<String> lines = lines(bytes);
        JsonNode header = parse(lines.isEmpty() ? "" : lines.get(0));
        if (!header.path(MARK).isInt()) {
            throw refusal("something else", EXPECTED);
        }
        if (header.path(MARK).asInt() > StoredJson.FORMAT) {
            throw refusal("format " + header.path(MARK), "format " + StoredJson.FORMAT + "; use a newer Evenkeel");
        }
        verify(lines);
        try {
            return new Backup(
                    Instant.parse(header.required("taken").asText()),
                    lines.subList(1, lines.size() - 1).stream()
                            .map(line -> service(parse(line)))
                            .toList(),
                    header.path("unreadable")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList());
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw refusal(String.valueOf(e.getMessage()), "a backup as Evenkeel wrote it");
        }
    }

    private static List<String> lines(byte[] bytes) {
        try {
            return CharStreams.readLines(new YamlUnicodeReader(new ByteArrayInputStream(bytes))).stream()
                    .filter(line -> !line.isBlank())
                    .toList();
        } catch (IOException e) {
            throw refusal("bytes that are not UTF-8", EXPECTED);
        }
    }

    private static void verify(List<String> lines) {
        JsonNode sum = parse(lines.get(lines.size() - 1)).path("sha256");
        if (!sum.isTextual() || lines.size() < 2) {
            throw refusal("a file that is cut short", "a whole backup; this one is damaged, so use another");
        }
        Hasher hasher = Hashing.sha256().newHasher();
        lines.subList(0, lines.size() - 1).forEach(line -> hasher.putString(line + "\n", UTF_8));
        if (!hasher.hash().toString().equals(sum.asText())) {
            throw refusal("a wrong checksum", "an unedited backup; this one is damaged, so use another");
        }
    }

    private static Service service(JsonNode json) {
        StoredService stored = StoredJson.readService(json);
        Accepted accepted = stored.accepted();
        if (accepted == null || !accepted.revision().config().service().equals(stored.service())) {
            throw new IllegalArgumentException("no settings for " + stored.service());
        }
        return new Service(stored.service(), accepted, StoredJson.readHistory(json.required("history")));
    }

    private static void writeLine(CountingOutputStream out, JsonNode json) throws IOException {
        out.write((json + "\n").getBytes(UTF_8));
        if (out.getCount() > MAX_BYTES - LAST_LINE_BYTES) {
            throw refusal("a larger configuration", "at most " + (MAX_BYTES >> 20) + " MiB with its history");
        }
    }

    private static JsonNode parse(String line) {
        try {
            return JSON.readTree(line);
        } catch (IOException e) {
            return JSON.missingNode();
        }
    }

    private static InvalidValueException refusal(String found, String expected) {
        return new InvalidValueException("backup", found, expected);
    }
}
