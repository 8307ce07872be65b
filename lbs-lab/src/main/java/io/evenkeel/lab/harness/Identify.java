package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.lab.harness.Client.Answer;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** The one method of a gRPC {@link Backend}. Its messages are bare text, so no client needs generated code. */
public final class Identify {
    public static final String SERVICE = "evenkeel.lab.Backend";
    public static final MethodDescriptor<String, String> METHOD = MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(SERVICE + "/Identify")
            .build();

    public static final Metadata.Key<String> KEY = Metadata.Key.of("x-key", Metadata.ASCII_STRING_MARSHALLER);

    private static final Duration GRACE = Duration.ofSeconds(10);

    private Identify() {}

    /** Calls each service through its channel. */
    static Client over(Function<String, Channel> channels) {
        return new Client() {
            @Override
            public Answer call(String service, Duration timeout) {
                return Identify.call(channels.apply(service), timeout);
            }

            @Override
            public Answer callWithKey(String service, String key) {
                Metadata headers = new Metadata();
                headers.put(KEY, key);
                return Identify.call(
                        ClientInterceptors.intercept(
                                channels.apply(service), MetadataUtils.newAttachHeadersInterceptor(headers)),
                        CALL_TIMEOUT);
            }
        };
    }

    /** It does not trust gRPC to end the call: one whose tracer throws outlives its deadline, and ignores interrupts. */
    static Answer call(Channel channel, Duration timeout) {
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(timeout);
        try {
            return new Answer.Served(ClientCalls.futureUnaryCall(channel.newCall(METHOD, options), "")
                    .get(timeout.plus(GRACE).toMillis(), TimeUnit.MILLISECONDS));
        } catch (ExecutionException e) {
            return new Answer.Failed(Status.fromThrowable(e).toString());
        } catch (TimeoutException e) {
            return new Answer.Failed("the call outlived its deadline");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return new Answer.Failed("interrupted");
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
