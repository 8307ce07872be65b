package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.lab.harness.Client.Answer;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;

/** The one method of a gRPC {@link Backend}. Its messages are bare text, so no client needs generated code. */
public final class Identify {
    public static final String SERVICE = "evenkeel.lab.Backend";
    public static final MethodDescriptor<String, String> METHOD = MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(SERVICE + "/Identify")
            .build();

    private Identify() {}

    static Answer call(Channel channel, Duration timeout) {
        try {
            CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(timeout);
            return new Answer.Served(ClientCalls.blockingUnaryCall(channel, METHOD, options, ""));
        } catch (StatusRuntimeException e) {
            return new Answer.Failed(e.getStatus().toString());
        }
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String value) {
            return new ByteArrayInputStream(value.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream stream) {
            try {
                return new String(stream.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
