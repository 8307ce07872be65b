package io.evenkeel.transport.listen;

import io.evenkeel.api.memory.MemoryBudgets;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.grpc.Context;
import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Counts gRPC calls against the budgets: a stream as a client's, and each message as a request, from its first byte until
 * it is handled. While a service starts a call, the {@link Reservation#current} one is the call's, and lasts as long. While
 * it handles a message, it is the message's.
 */
final class GrpcMemory extends ServerStreamTracer.Factory implements ServerInterceptor {
    /** Nearly every message is an acknowledgement below this size, which its call's own cost covers. */
    private static final int UNCOUNTED_BYTES = 1024;

    private static final Context.Key<Inbound> INBOUND = Context.key("inbound");

    private final MemoryBudgets budgets;

    GrpcMemory(MemoryBudgets budgets) {
        this.budgets = budgets;
    }

    /**
     * For a parser: the message that it returns next is dropped, and the call ends with this status. If it threw instead, gRPC
     * would answer {@code UNKNOWN} and log a stack trace.
     */
    static void refuseMessage(Status status) {
        Objects.requireNonNull(INBOUND.get()).refusal = status;
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Inbound(Reservation.in(budgets.requests()));
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        var type = call.getMethodDescriptor().getType();
        Reservation own = Reservation.in(type.serverSendsOneMessage() ? budgets.requests() : budgets.clients());
        try {
            own.grow(MemoryCosts.GRPC_CALL);
            Inbound inbound = Objects.requireNonNull(INBOUND.get());
            ServerCall<Q, A> refusable = new ForwardingServerCall.SimpleForwardingServerCall<>(call) {
                @Override
                public void close(Status status, Metadata trailers) {
                    super.close(Objects.requireNonNullElse(inbound.refusal, status), trailers);
                }
            };
            ServerCall.Listener<Q> service = own.during(() -> next.startCall(refusable, headers));
            return new Counted<>(service, own, inbound, type.clientSendsOneMessage());
        } catch (NoRoomException e) {
            own.close();
            call.close(e.toStatus(), new Metadata());
            return new ServerCall.Listener<>() {};
        } catch (RuntimeException e) {
            own.close();
            throw e;
        }
    }

    /**
     * Only a tracer hears of a message before it is whole. What it throws ends the call with that status, as gRPC's own check
     * of the size does.
     */
    private static final class Inbound extends ServerStreamTracer {
        private final Reservation memory;
        private volatile @Nullable Status refusal;

        // Guarded by this. A compressed message has its uncompressed size only as it is parsed.
        private long wire;
        private long uncompressed;
        private long reserved;

        Inbound(Reservation memory) {
            this.memory = memory;
        }

        @Override
        public Context filterContext(Context context) {
            return context.withValue(INBOUND, this);
        }

        @Override
        public synchronized void inboundMessage(int number) {
            wire = 0;
            uncompressed = 0;
            reserved = 0;
        }

        @Override
        public synchronized void inboundWireSize(long bytes) {
            wire += bytes;
            reserve();
        }

        @Override
        public synchronized void inboundUncompressedSize(long bytes) {
            uncompressed += bytes;
            reserve();
        }

        /** The next message may be arriving by now. Its next bytes reserve again for all that it has. */
        synchronized void handled() {
            reserved = 0;
            memory.settleAt(0);
        }

        private void reserve() {
            long size = Math.max(wire, uncompressed);
            long more = MemoryCosts.ofMessage(size) - reserved;
            if (refusal == null && size > UNCOUNTED_BYTES && more > 0) {
                try {
                    memory.grow(more);
                    reserved += more;
                } catch (NoRoomException e) {
                    refusal = e.toStatus();
                }
            }
            // The rest may come before the call has ended, and must not complete a message that was refused.
            if (refusal != null) {
                throw refusal.asRuntimeException();
            }
        }
    }

    private static final class Counted<Q> extends ForwardingServerCallListener.SimpleForwardingServerCallListener<Q> {
        private final Reservation own;
        private final Inbound inbound;

        /** Such a call is handled when the client has ended, and its answer is counted until that has been sent. */
        private final boolean oneMessage;

        private boolean halfClosed;

        Counted(ServerCall.Listener<Q> service, Reservation own, Inbound inbound, boolean oneMessage) {
            super(service);
            this.own = own;
            this.inbound = inbound;
            this.oneMessage = oneMessage;
        }

        @Override
        public void onMessage(Q message) {
            if (inbound.refusal != null) {
                // Only the service may close the call, since it may be sending on another thread.
                onHalfClose();
                return;
            }
            handle(() -> super.onMessage(message));
            if (!oneMessage) {
                inbound.handled();
            }
        }

        @Override
        public void onHalfClose() {
            if (!halfClosed) {
                halfClosed = true;
                handle(super::onHalfClose);
            }
        }

        @Override
        public void onCancel() {
            release();
            super.onCancel();
        }

        @Override
        public void onComplete() {
            release();
            super.onComplete();
        }

        private void handle(Runnable event) {
            var unused = inbound.memory.during(() -> {
                event.run();
                return true;
            });
        }

        private void release() {
            own.close();
            inbound.memory.close();
        }
    }
}
