package io.evenkeel.client.report;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.function.Consumer;

/** An application's gRPC server with one method, and a client of it. */
final class MeteredServer implements AutoCloseable {
    private final MethodDescriptor<Empty, Empty> method;
    private final Server server;
    private final ManagedChannel channel;

    MeteredServer(ServerInterceptor interceptor, String service, Consumer<StreamObserver<Empty>> handler)
            throws IOException {
        MethodDescriptor.Marshaller<Empty> empty = ProtoUtils.marshaller(Empty.getDefaultInstance());
        method = MethodDescriptor.newBuilder(empty, empty)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(service + "/Get")
                .build();
        String name = InProcessServerBuilder.generateName();
        server = InProcessServerBuilder.forName(name)
                .addService(ServerServiceDefinition.builder(service)
                        .addMethod(method, ServerCalls.asyncUnaryCall((request, response) -> handler.accept(response)))
                        .build())
                .intercept(interceptor)
                .build()
                .start();
        channel = InProcessChannelBuilder.forName(name).build();
    }

    static void succeed(StreamObserver<Empty> response) {
        response.onNext(Empty.getDefaultInstance());
        response.onCompleted();
    }

    Status call() {
        try {
            var unused =
                    ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, Empty.getDefaultInstance());
            return Status.OK;
        } catch (StatusRuntimeException e) {
            return e.getStatus();
        }
    }

    ClientCall<Empty, Empty> begin(CallOptions options) {
        ClientCall<Empty, Empty> call = channel.newCall(method, options);
        var unused = ClientCalls.futureUnaryCall(call, Empty.getDefaultInstance());
        return call;
    }

    @Override
    public void close() {
        channel.shutdownNow();
        server.shutdownNow();
    }
}
