package io.evenkeel.transport.listen;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import io.evenkeel.api.Limits;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/**
 * Counts a large request's fields before it is parsed. Services limit their reports and names only afterwards, and a
 * million short ones take far more memory than their bytes suggest.
 */
record FieldLimit<Q>(MethodDescriptor.Marshaller<Q> parser) implements MethodDescriptor.Marshaller<Q> {
    /** Above every service's own limit, so that a near miss gets that service's words. */
    static final int MAX_FIELDS = 2 * Limits.REPORTS_PER_REQUEST;

    static ServerServiceDefinition addTo(ServerServiceDefinition service) {
        List<ServerMethodDefinition<?, ?>> methods = service.getMethods().stream()
                .<ServerMethodDefinition<?, ?>>map(FieldLimit::addTo)
                .toList();
        ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(
                        service.getServiceDescriptor().getName())
                .setSchemaDescriptor(service.getServiceDescriptor().getSchemaDescriptor());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder limited = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(limited::addMethod);
        return limited.build();
    }

    private static <Q, A> ServerMethodDefinition<Q, A> addTo(ServerMethodDefinition<Q, A> method) {
        MethodDescriptor<Q, A> plain = method.getMethodDescriptor();
        return ServerMethodDefinition.create(
                plain.toBuilder(new FieldLimit<>(plain.getRequestMarshaller()), plain.getResponseMarshaller())
                        .build(),
                method.getServerCallHandler());
    }

    @Override
    public InputStream stream(Q request) {
        return parser.stream(request);
    }

    @Override
    public Q parse(InputStream message) {
        try {
            return countAndParse(message);
        } catch (StatusRuntimeException e) {
            GrpcMemory.refuseMessage(e.getStatus());
            return parser.parse(InputStream.nullInputStream());
        }
    }

    private Q countAndParse(InputStream message) {
        try {
            // A field takes two bytes at least.
            if (message instanceof KnownLength && message.available() <= 2 * MAX_FIELDS) {
                return parser.parse(message);
            }
            ByteString bytes = ByteString.readFrom(message);
            requireFewFields(CodedInputStream.newInstance(bytes.newInput()));
            return parser.parse(bytes.newInput());
        } catch (IOException e) {
            throw refusal(String.valueOf(e.getMessage()), "a protobuf message of this method's type");
        }
    }

    private static void requireFewFields(CodedInputStream in) throws IOException {
        for (int fields = 0; !in.isAtEnd(); fields++) {
            if (fields == MAX_FIELDS) {
                throw refusal(
                        "more than " + MAX_FIELDS + " items",
                        "at most " + Limits.REPORTS_PER_REQUEST + " reports, or " + Limits.SERVICES + " names");
            }
            in.skipField(in.readTag());
        }
    }

    private static RuntimeException refusal(String found, String expected) {
        return Status.INVALID_ARGUMENT
                .withDescription("request: got " + found + ", expected " + expected)
                .asRuntimeException();
    }
}
