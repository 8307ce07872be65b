package io.evenkeel.core.xds;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.evenkeel.api.InvalidValueException;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;

/**
 * A request, skimmed but not parsed. Nearly all of them only acknowledge a response, yet repeat the client's node and, in
 * the state-of-the-world protocol, every name. Parsing those would cost more than the push did.
 *
 * @param nonce that of the response it answers; ours count from 1, and any other reads as 0
 * @param namesDigest a digest of the span of every field that is not the node, the type, the nonce, the version or a refusal
 */
record SkimmedRequest(ByteString bytes, ByteString typeUrl, long nonce, boolean refuses, long namesDigest) {
    static final long NO_NAMES = digest(new byte[0], 0, 0);

    <M> M parse(Parser<M> parser) {
        try {
            return parser.parseFrom(bytes);
        } catch (InvalidProtocolBufferException e) {
            throw malformed(e);
        }
    }

    private static long digest(byte[] bytes, int from, int to) {
        return Hashing.farmHashFingerprint64().hashBytes(bytes, from, to - from).asLong();
    }

    private static InvalidValueException malformed(IOException e) {
        return new InvalidValueException(
                "request", String.valueOf(e.getMessage()), "a protobuf message of this method's type");
    }

    /** Knows one protocol's field numbers. {@code version} is 0 if it has no such field. */
    record Skimmer(int node, int typeUrl, int nonce, int version, int refusal)
            implements MethodDescriptor.Marshaller<SkimmedRequest> {
        @Override
        public SkimmedRequest parse(InputStream message) {
            try {
                return skim(
                        message instanceof KnownLength
                                ? message.readNBytes(message.available())
                                : message.readAllBytes());
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT
                        .withDescription(malformed(e).getMessage())
                        .asRuntimeException();
            }
        }

        @Override
        public InputStream stream(SkimmedRequest request) {
            return request.bytes().newInput();
        }

        private SkimmedRequest skim(byte[] array) throws IOException {
            ByteString bytes = UnsafeByteOperations.unsafeWrap(array);
            CodedInputStream in = bytes.newCodedInput();
            in.enableAliasing(true);
            ByteString type = ByteString.EMPTY;
            Long answers = null;
            boolean refuses = false;
            int first = bytes.size();
            int last = bytes.size();
            for (int at = 0, tag; (tag = in.readTag()) != 0; at = in.getTotalBytesRead()) {
                int field = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED
                        ? WireFormat.getTagFieldNumber(tag)
                        : -1;
                if (field == typeUrl) {
                    type = in.readBytes();
                } else if (field == nonce) {
                    answers = Longs.tryParse(in.readString());
                } else {
                    in.skipField(tag);
                    if (field == refusal) {
                        refuses = true;
                    } else if (field != node && field != version) {
                        first = Math.min(first, at);
                        last = in.getTotalBytesRead();
                    }
                }
            }
            return new SkimmedRequest(bytes, type, answers == null ? 0 : answers, refuses, digest(array, first, last));
        }
    }
}
