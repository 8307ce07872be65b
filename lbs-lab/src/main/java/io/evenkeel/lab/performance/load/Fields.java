package io.evenkeel.lab.performance.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import com.google.protobuf.WireFormat;
import java.nio.ByteBuffer;

/** Walks the fields of a protobuf message in place. Parsing every assignment would cost more than serving it does. */
public final class Fields {
    private final ByteBuffer bytes;
    private final int end;
    private int at;
    private int number;
    private int valueStart;
    private long varint;

    Fields(ByteBuffer bytes, int start, int end) {
        this.bytes = bytes;
        this.at = start;
        this.end = end;
    }

    /** Moves to the next field, and returns false if there is none. */
    public boolean next() {
        if (at == end) {
            return false;
        }
        int tag = (int) readVarint();
        number = WireFormat.getTagFieldNumber(tag);
        varint = readVarint();
        valueStart = at;
        switch (WireFormat.getTagWireType(tag)) {
            case WireFormat.WIRETYPE_VARINT -> {}
            case WireFormat.WIRETYPE_LENGTH_DELIMITED -> at += (int) varint;
            default -> throw new IllegalStateException("field " + number + " has a wire type that xDS does not use");
        }
        return true;
    }

    /** Moves on to a field that must be there. */
    @CanIgnoreReturnValue
    public Fields seek(int field) {
        while (next()) {
            if (number == field) {
                return this;
            }
        }
        throw new IllegalStateException("field " + field + " is missing");
    }

    public int number() {
        return number;
    }

    public int integer() {
        return (int) varint;
    }

    public Fields message() {
        return new Fields(bytes, valueStart, at);
    }

    public String text() {
        return new String(value(), UTF_8);
    }

    <T> T parse(Parser<T> parser) {
        try {
            return parser.parseFrom(value());
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException(e);
        }
    }

    byte[] value() {
        byte[] value = new byte[at - valueStart];
        bytes.get(valueStart, value);
        return value;
    }

    private long readVarint() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes.get(at++);
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }
}
