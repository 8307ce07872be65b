package io.evenkeel.db.config;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import io.evenkeel.db.Codec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A revision as its history stores it. Adding one to a history does not need the others' settings, which take five times the
 * memory of their text.
 *
 * @param endpoints how many its settings list
 */
public record EncodedRevision(long number, int endpoints, ByteString json) {
    private static final ObjectMapper JSON = new ObjectMapper();

    public static EncodedRevision of(Revision revision) {
        try {
            byte[] json = JSON.writeValueAsBytes(StoredJson.write(revision));
            try (JsonParser parser = JSON.createParser(json)) {
                parser.nextToken();
                return skim(parser, json);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether it says the same, although another release may have spelt it. */
    public boolean is(Revision revision) {
        try {
            return number == revision.number()
                    && StoredJson.revision(JSON.readTree(json.newInput())).equals(revision);
        } catch (IOException | IllegalArgumentException e) {
            return false;
        }
    }

    /** Reads the object at whose start the parser stands. */
    private static EncodedRevision skim(JsonParser parser, byte[] bytes) throws IOException {
        int start = (int) parser.currentTokenLocation().getByteOffset();
        JsonStreamContext outside = parser.getParsingContext().getParent();
        long number = 0;
        int endpoints = 0;
        while (parser.nextToken() != null && !parser.getParsingContext().equals(outside)) {
            if (parser.hasToken(JsonToken.VALUE_NUMBER_INT)
                    && "revision".equals(parser.currentName())
                    && outside.equals(parser.getParsingContext().getParent())) {
                number = parser.getLongValue();
            } else if (parser.hasToken(JsonToken.START_ARRAY) && "endpoints".equals(parser.currentName())) {
                for (; parser.nextToken() == JsonToken.START_OBJECT; parser.skipChildren()) {
                    endpoints++;
                }
            }
        }
        if (number < 1) {
            throw new IOException("a revision has no number");
        }
        int end = (int) parser.currentLocation().getByteOffset();
        return new EncodedRevision(number, endpoints, ByteString.copyFrom(bytes, start, end - start));
    }

    /** The format of {@link HistoryCodec}. */
    static final class ListCodec implements Codec<List<EncodedRevision>> {
        @Override
        public int format() {
            return StoredJson.FORMAT;
        }

        @Override
        public byte[] encode(List<EncodedRevision> history) {
            ByteString json = ByteString.EMPTY;
            for (EncodedRevision revision : history) {
                json = json.concat(ByteString.copyFromUtf8(json.isEmpty() ? "" : ","))
                        .concat(revision.json);
            }
            return ByteString.copyFromUtf8("[")
                    .concat(json)
                    .concat(ByteString.copyFromUtf8("]"))
                    .toByteArray();
        }

        @Override
        public List<EncodedRevision> decode(int format, byte[] bytes) throws IOException {
            try (JsonParser parser = JSON.createParser(bytes)) {
                if (parser.nextToken() != JsonToken.START_ARRAY) {
                    throw new IOException("it is not an array");
                }
                List<EncodedRevision> history = new ArrayList<>();
                while (parser.nextToken() == JsonToken.START_OBJECT) {
                    history.add(skim(parser, bytes));
                }
                return history;
            }
        }
    }
}
