package io.evenkeel.client.pick;

import io.evenkeel.client.ServerFaults;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** What this channel has seen of one endpoint: its calls in flight, and how the last few ended. Safe for several threads. */
final class CallStats extends ClientStreamTracer.Factory {
    private static final AtomicIntegerFieldUpdater<CallStats> IN_FLIGHT =
            AtomicIntegerFieldUpdater.newUpdater(CallStats.class, "inFlight");

    /** How much of the failure rate the newest call makes up. */
    private static final float NEWEST = 1f / 8;

    /** A rate below this is taken for none, which spares a healthy endpoint the arithmetic. */
    private static final float FORGOTTEN = 0.01f;

    /** A failing endpoint keeps this part of its draws. They are the only way to learn that it has recovered. */
    private static final float LEAST_TRUST = 1f / 32;

    private volatile int inFlight;
    /** Two calls that end together may overwrite each other's update, which an estimate can bear. */
    private volatile float failureRate;

    int inFlight() {
        return inFlight;
    }

    /** The part of its draws that the endpoint should keep: 1 while its calls succeed. */
    float trust() {
        float success = 1 - failureRate;
        return Math.max(LEAST_TRUST, success * success);
    }

    @Override
    public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
        return new Tracer();
    }

    private void ended(Status status) {
        float rate = failureRate;
        if (ServerFaults.isServerFault(status)) {
            failureRate = rate + NEWEST * (1 - rate);
        } else if (rate > 0 && status.getCode() != Status.Code.CANCELLED) {
            failureRate = rate < FORGOTTEN ? 0 : rate * (1 - NEWEST);
        }
    }

    /**
     * A call counts from when its headers are sent. gRPC may drop a stream that it has created without ever closing it,
     * if the call is cancelled just then, and an earlier count would never come down.
     */
    private final class Tracer extends ClientStreamTracer {
        private static final int NEW = 0;
        private static final int SENT = 1;
        private static final int CLOSED = 2;
        private static final AtomicIntegerFieldUpdater<Tracer> STATE =
                AtomicIntegerFieldUpdater.newUpdater(Tracer.class, "state");

        @SuppressWarnings("unused") // Through STATE.
        private volatile int state;

        @Override
        public void outboundHeaders() {
            if (STATE.compareAndSet(this, NEW, SENT)) {
                IN_FLIGHT.incrementAndGet(CallStats.this);
            }
        }

        @Override
        public void streamClosed(Status status) {
            if (STATE.getAndSet(this, CLOSED) == SENT) {
                IN_FLIGHT.decrementAndGet(CallStats.this);
            }
            ended(status);
        }
    }
}
