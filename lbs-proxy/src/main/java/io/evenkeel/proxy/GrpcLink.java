package io.evenkeel.proxy;

import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.ForwardAck;
import io.evenkeel.proto.v1.ServiceOwnerGrpc;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** To a worker in another process, over one connection. */
public final class GrpcLink implements WorkerLink {
    private static final Duration DELIVERY_DEADLINE = Duration.ofSeconds(5);
    private final ManagedChannel channel;
    private final ServiceOwnerGrpc.ServiceOwnerStub worker;
    private final Runnable onFull;
    private volatile boolean failing;

    /** {@code onFull} runs whenever the worker says that it has no room for new endpoints. */
    public GrpcLink(ManagedChannel channel, Runnable onFull) {
        this.onFull = onFull;
        this.channel = channel;
        this.worker = ServiceOwnerGrpc.newStub(channel);
    }

    @Override
    public CompletableFuture<Set<String>> deliver(List<Report> reports) {
        if (failing) {
            // The outbox paces attempts. gRPC's own backoff would grow to two minutes.
            channel.resetConnectBackoff();
        }
        Answer<ForwardAck> answer = new Answer<>();
        worker.withDeadlineAfter(DELIVERY_DEADLINE).forward(Report.toBatch(reports), answer);
        return answer.whenComplete((ack, failure) -> failing = failure != null).thenApply(ack -> {
            if (ack.getFull()) {
                onFull.run();
            }
            return Set.copyOf(ack.getNotOwnedList());
        });
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private static final class Answer<T> extends CompletableFuture<T> implements StreamObserver<T> {
        @Override
        public void onNext(T value) {
            complete(value);
        }

        @Override
        public void onError(Throwable cause) {
            completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {}
    }
}
