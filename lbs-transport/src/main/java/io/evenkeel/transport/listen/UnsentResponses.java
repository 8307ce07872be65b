package io.evenkeel.transport.listen;

import com.google.protobuf.MessageLite;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.transport.access.Right;
import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Flow control across streams. gRPC bounds what one stream has unsent to a message, but a large message for each of
 * thousands is more than a process has. While the budget is full no stream is ready, and then they take turns.
 *
 * <p>A service that waits for its turn hears {@code onReady} on another thread than its other events.
 */
final class UnsentResponses implements ServerInterceptor {
    /** gRPC stays ready with less than this unsent, and so would never say when it has gone. */
    private static final int COUNTED_BYTES = 32 << 10;

    private final MemoryBudget budget;
    private final Executor wakeUps;
    private final Function<String, Right> rightByMethod;

    /** In order of arrival. Guarded by this, which is taken last: never before a stream's lock. */
    private final Set<PacedCall<?, ?>> waiting = new LinkedHashSet<>();

    UnsentResponses(MemoryBudget budget, Executor wakeUps, Function<String, Right> rightByMethod) {
        this.rightByMethod = rightByMethod;
        this.budget = budget;
        this.wakeUps = wakeUps;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        // Reports must never wait for readers, and a lone answer is counted with its request.
        MethodDescriptor<Q, A> method = call.getMethodDescriptor();
        return method.getType().serverSendsOneMessage() || rightByMethod.apply(method.getFullMethodName()) != Right.READ
                ? next.startCall(call, headers)
                : new PacedCall<>(call).start(headers, next);
    }

    private synchronized boolean hasTurn(PacedCall<?, ?> call) {
        if (budget.tryTake(0)) {
            return true;
        }
        waiting.add(call);
        return false;
    }

    private synchronized void give(long bytes) {
        budget.give(bytes);
        if (!waiting.isEmpty()) {
            wakeUps.execute(this::wake);
        }
    }

    private synchronized void forget(PacedCall<?, ?> call) {
        waiting.remove(call);
    }

    private void wake() {
        for (PacedCall<?, ?> call = nextTurn(); call != null; call = nextTurn()) {
            call.service.onReady();
        }
    }

    private synchronized @Nullable PacedCall<?, ?> nextTurn() {
        if (waiting.isEmpty() || !budget.hasRoomFor(0)) {
            return null;
        }
        Iterator<PacedCall<?, ?>> all = waiting.iterator();
        PacedCall<?, ?> first = all.next();
        all.remove();
        return first;
    }

    private static int sizeOf(Object message) {
        try {
            if (message instanceof KnownLength encoded) {
                return encoded.available();
            }
            return message instanceof MessageLite proto ? proto.getSerializedSize() : 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class PacedCall<Q, A> extends ForwardingServerCall.SimpleForwardingServerCall<Q, A> {
        private volatile ServerCall.Listener<Q> service = new ServerCall.Listener<>() {};

        // Written under this call's monitor.
        private volatile long unsent;
        private boolean ended;

        PacedCall(ServerCall<Q, A> call) {
            super(call);
        }

        ServerCall.Listener<Q> start(Metadata headers, ServerCallHandler<Q, A> next) {
            service = next.startCall(this, headers);
            return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(service) {
                @Override
                public void onReady() {
                    releaseIfSent();
                    super.onReady();
                }

                @Override
                public void onCancel() {
                    super.onCancel();
                    end();
                }

                @Override
                public void onComplete() {
                    super.onComplete();
                    end();
                }
            };
        }

        @Override
        public boolean isReady() {
            return super.isReady() && (budget.hasRoomFor(0) || hasTurn(this));
        }

        @Override
        public void sendMessage(A message) {
            int size = sizeOf(message);
            super.sendMessage(message);
            if (size >= COUNTED_BYTES) {
                count(size);
                // It may have left before it was counted.
                releaseIfSent();
            }
        }

        private synchronized void count(int size) {
            if (!ended) {
                unsent += size;
                budget.take(size);
            }
        }

        private void releaseIfSent() {
            if (unsent > 0 && super.isReady()) {
                release();
            }
        }

        private synchronized void end() {
            ended = true;
            forget(this);
            release();
        }

        private synchronized void release() {
            give(unsent);
            unsent = 0;
        }
    }
}
