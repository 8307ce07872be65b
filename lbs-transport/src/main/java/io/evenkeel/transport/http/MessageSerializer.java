package io.evenkeel.transport.http;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.util.NameTransformer;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MapEntry;
import com.google.protobuf.Message;
import com.google.protobuf.StringValue;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Writes a protobuf message as JSON, by itself or unwrapped into a record. Protobuf's own printer can do neither that nor
 * write null, and it puts 64-bit numbers in quotes.
 */
final class MessageSerializer extends JsonSerializer<Message> {
    private final boolean unwrapped;

    MessageSerializer(boolean unwrapped) {
        this.unwrapped = unwrapped;
    }

    @Override
    public JsonSerializer<Message> unwrappingSerializer(NameTransformer names) {
        return new MessageSerializer(true);
    }

    @Override
    public boolean isUnwrappingSerializer() {
        return unwrapped;
    }

    @Override
    public void serialize(Message message, JsonGenerator out, SerializerProvider provider) throws IOException {
        if (!unwrapped) {
            out.writeStartObject();
        }
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            Object value = message.getField(field);
            if (value instanceof StringValue text) {
                out.writeStringField(field.getName(), message.hasField(field) ? text.getValue() : null);
            } else if (!field.hasPresence() || message.hasField(field)) {
                provider.defaultSerializeField(
                        field.getName(), field.isMapField() ? byKey((List<?>) value) : value, out);
            }
        }
        if (!unwrapped) {
            out.writeEndObject();
        }
    }

    private static Map<Object, Object> byKey(List<?> entries) {
        Map<Object, Object> map = new TreeMap<>();
        entries.stream()
                .map(entry -> (MapEntry<?, ?>) entry)
                .forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }
}
