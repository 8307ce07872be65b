package io.evenkeel.app.admin.inspect;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.evenkeel.api.Address;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.function.Function;

/**
 * The gRPC service that carries a {@link Question} to another process, with one method for each. Its messages are the
 * records themselves, as JSON: they are rare, and end up as JSON anyway, so a second schema would only drift.
 */
public final class Inspection {
    private static final String SERVICE = "evenkeel.v1.Inspection";

    private static final ObjectMapper WIRE = JsonMapper.builder()
            .addModule(new SimpleModule()
                    .addSerializer(Address.class, ToStringSerializer.instance)
                    .addSerializer(Duration.class, ToStringSerializer.instance)
                    .addDeserializer(Address.class, parsing(Address::parse))
                    .addDeserializer(Duration.class, parsing(Duration::parse))
                    .addKeyDeserializer(Address.class, new KeyDeserializer() {
                        @Override
                        public Object deserializeKey(String key, DeserializationContext context) {
                            return Address.parse(key);
                        }
                    }))
            .defaultPropertyInclusion(JsonInclude.Value.ALL_NON_NULL)
            .disable(MapperFeature.AUTO_DETECT_IS_GETTERS)
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            // A later release may say more.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private Inspection() {}

    public static ServerServiceDefinition of(Witness witness) {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(SERVICE);
        for (Class<?> kind : Question.class.getPermittedSubclasses()) {
            service.addMethod(method(kind), ServerCalls.asyncUnaryCall((question, answer) -> {
                answer.onNext(question.putTo(witness));
                answer.onCompleted();
            }));
        }
        return service.build();
    }

    /** Whether a method, by its full name, is one of this service's. */
    public static boolean has(String method) {
        return method.startsWith(SERVICE + "/");
    }

    /** {@code kind} is a {@code Question<A>}. */
    static <A> MethodDescriptor<Question<A>, A> method(Class<?> kind) {
        JavaType question = WIRE.constructType(kind);
        return MethodDescriptor.newBuilder(
                        new AsJson<Question<A>>(question),
                        new AsJson<A>(question.findSuperType(Question.class).containedType(0)))
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, kind.getSimpleName()))
                .build();
    }

    private static <T> JsonDeserializer<T> parsing(Function<String, T> parse) {
        return new JsonDeserializer<>() {
            @Override
            public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
                return parse.apply(parser.getText());
            }
        };
    }

    private record AsJson<T>(JavaType type) implements MethodDescriptor.Marshaller<T> {
        @Override
        public InputStream stream(T value) {
            try {
                return new ByteArrayInputStream(WIRE.writeValueAsBytes(value));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public T parse(InputStream stream) {
            try {
                return WIRE.readValue(stream, type);
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT
                        .withDescription("not a " + type.getRawClass().getName())
                        .withCause(e)
                        .asRuntimeException();
            }
        }
    }
}
