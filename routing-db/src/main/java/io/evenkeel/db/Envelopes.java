package io.evenkeel.db;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.zip.Deflater;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/**
 * The bytes under a key: a version byte, an {@link Envelope}, and a CRC-32C of both. Later versions must keep the first
 * byte and the last four, which is how this release tells a newer value from a damaged one.
 */
final class Envelopes {
    static final int MAX_VALUE_BYTES = 256 << 20;

    private static final int VERSION = 1;
    private static final int DEFLATE_ABOVE = 512;
    private static final int BLOCK_BYTES = 64 << 10;

    private Envelopes() {}

    /** The value with its body inline, however large that is. */
    static <T> Envelope encode(StoreKey key, Codec<T> codec, T value) {
        ByteString body = ByteString.copyFrom(codec.encode(value));
        if (body.size() > MAX_VALUE_BYTES) {
            throw new InvalidValueException(
                    key.toString(), body.size() + " bytes", "at most " + (MAX_VALUE_BYTES >> 20) + " MiB");
        }
        boolean deflated = body.size() > DEFLATE_ABOVE;
        return Envelope.newBuilder()
                .setFormat(codec.format())
                .setDeflated(deflated)
                .setInline(deflated ? deflate(body) : body)
                .build();
    }

    static ByteString seal(Envelope envelope) {
        ByteString content = ByteString.copyFrom(new byte[] {VERSION}).concat(envelope.toByteString());
        return content.concat(checksum(content));
    }

    static Envelope open(StoreKey key, Entry entry) {
        ByteString bytes = entry.value();
        int end = bytes.size() - Integer.BYTES;
        if (end < 1 || !checksum(bytes.substring(0, end)).equals(bytes.substring(end))) {
            throw UnreadableValueException.damaged(key, entry.revision(), "wrong checksum");
        }
        int version = Byte.toUnsignedInt(bytes.byteAt(0));
        if (version > VERSION) {
            throw UnreadableValueException.newer(key, entry.revision(), version, VERSION);
        }
        try {
            return Envelope.parseFrom(bytes.substring(1, end));
        } catch (InvalidProtocolBufferException e) {
            throw UnreadableValueException.damaged(key, entry.revision(), "malformed envelope");
        }
    }

    /** Reads an envelope whose body is inline. A request that asks for it has its memory counted. */
    static <T> T decode(StoreKey key, long revision, Envelope envelope, Codec<T> codec) {
        long format = Integer.toUnsignedLong(envelope.getFormat());
        if (format > codec.format()) {
            throw UnreadableValueException.newer(key, revision, format, codec.format());
        }
        try {
            ByteString body = envelope.getInline();
            byte[] bytes =
                    read(envelope.getDeflated() ? new InflaterInputStream(body.newInput()) : body.newInput(), codec);
            T value = codec.decode(envelope.getFormat(), bytes);
            Reservation.current().shrink((codec.parsingFactor() - MemoryCosts.PARSED_FACTOR) * bytes.length);
            return value;
        } catch (NoRoomException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw UnreadableValueException.damaged(
                    key, revision, InvalidValueException.printable(String.valueOf(e.getMessage())));
        }
    }

    static int crc(ByteString bytes) {
        return Hashing.crc32c().hashBytes(bytes.toByteArray()).asInt();
    }

    private static ByteString checksum(ByteString bytes) {
        return ByteString.copyFrom(Ints.toByteArray(crc(bytes)));
    }

    private static ByteString deflate(ByteString bytes) {
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            return ByteString.readFrom(new DeflaterInputStream(bytes.newInput(), deflater));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            deflater.end();
        }
    }

    /** Reserves for decoding as it goes, since a deflated body does not say how large it is. */
    private static byte[] read(InputStream body, Codec<?> codec) throws IOException {
        try (body) {
            ByteString whole = ByteString.EMPTY;
            for (byte[] block = body.readNBytes(BLOCK_BYTES); block.length > 0; block = body.readNBytes(BLOCK_BYTES)) {
                Reservation.current().grow(codec.parsingFactor() * block.length);
                whole = whole.concat(UnsafeByteOperations.unsafeWrap(block));
                if (whole.size() > MAX_VALUE_BYTES) {
                    throw new IOException("it inflates past the limit");
                }
            }
            return whole.toByteArray();
        }
    }
}
