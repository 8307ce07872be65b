package io.evenkeel.db.config;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.db.Codec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** A JSON array, read and written a revision at a time. The tree of a whole history is ten times its bytes. */
final class HistoryCodec implements Codec<List<Revision>> {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Override
    public int format() {
        return StoredJson.FORMAT;
    }

    @Override
    public long parsingFactor() {
        // The bytes, as they are inflated and then whole, and the records.
        return 2 + MemoryCosts.PARSED_FACTOR;
    }

    @Override
    public byte[] encode(List<Revision> history) {
        ByteArrayBuilder bytes = new ByteArrayBuilder();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            json.writeStartArray();
            for (Revision revision : history) {
                json.writeTree(StoredJson.write(revision));
            }
            json.writeEndArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    @Override
    public List<Revision> decode(int format, byte[] bytes) throws IOException {
        try (JsonParser json = JSON.createParser(bytes)) {
            if (json.nextToken() != JsonToken.START_ARRAY) {
                throw new IOException("it is not an array");
            }
            List<Revision> history = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                JsonNode revision = json.readValueAsTree();
                history.add(StoredJson.revision(revision));
            }
            return List.copyOf(history);
        }
    }
}
