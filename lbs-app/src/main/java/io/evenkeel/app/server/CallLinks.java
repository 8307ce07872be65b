package io.evenkeel.app.server;

import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proto.v1.CallAck;
import io.evenkeel.proto.v1.CallBatch;
import io.evenkeel.proto.v1.CallForwardingGrpc;
import io.evenkeel.sources.lrs.CallForwarder.OwnerLink;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The ways from this worker to each service's owner, for its clients' calls. Its monitor guards the workers and the links. */
final class CallLinks implements AutoCloseable {
    /** Later figures are on their way by then. */
    private static final Duration DEADLINE = Duration.ofSeconds(2);

    private final Function<GroupMember, ManagedChannel> dial;
    private final OwnerLink local;
    private final Map<GroupMember, RemoteLink> remote = new HashMap<>();
    private GroupView workers = GroupView.EMPTY;
    private @Nullable GroupMember self;

    /** {@code dial} must not block. */
    CallLinks(Function<GroupMember, ManagedChannel> dial, Consumer<CallBatch> here) {
        this.dial = dial;
        local = batch -> CompletableFuture.runAsync(() -> here.accept(batch), Runnable::run);
    }

    /** {@code me} is the worker in this process, which is reached without a connection. */
    synchronized void onWorkers(GroupView next, @Nullable GroupMember me) {
        workers = next;
        self = me;
        for (GroupMember worker : List.copyOf(remote.keySet())) {
            if (!next.members().contains(worker)) {
                Objects.requireNonNull(remote.remove(worker)).channel().shutdownNow();
            }
        }
    }

    synchronized Optional<OwnerLink> toOwnerOf(String service) {
        try {
            return workers.ownerOf(service)
                    .map(owner -> owner.equals(self)
                            ? local
                            : remote.computeIfAbsent(owner, first -> new RemoteLink(dial.apply(first))));
        } catch (IllegalArgumentException e) {
            // A worker of a later release may have an address that this one cannot read.
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        onWorkers(GroupView.EMPTY, null);
    }

    private record RemoteLink(ManagedChannel channel) implements OwnerLink {
        @Override
        public CompletableFuture<CallAck> send(CallBatch batch) {
            CompletableFuture<CallAck> answer = new CompletableFuture<>();
            CallForwardingGrpc.newStub(channel).withDeadlineAfter(DEADLINE).forwardCalls(batch, new StreamObserver<>() {
                @Override
                public void onNext(CallAck ack) {
                    answer.complete(ack);
                }

                @Override
                public void onError(Throwable cause) {
                    // Batches pace the attempts. gRPC's own backoff would grow to two minutes.
                    channel.resetConnectBackoff();
                    answer.completeExceptionally(cause);
                }

                @Override
                public void onCompleted() {}
            });
            return answer;
        }
    }
}
