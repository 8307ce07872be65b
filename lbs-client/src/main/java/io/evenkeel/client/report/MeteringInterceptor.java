package io.evenkeel.client.report;

import io.evenkeel.client.ServerFaults;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.concurrent.TimeUnit;

/** Counts a gRPC server's calls. */
final class MeteringInterceptor implements ServerInterceptor {
    private final RequestMeter meter;

    MeteringInterceptor(RequestMeter meter) {
        this.meter = meter;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        // Health checks, reflection and ORCA are no load, and their streams would keep a drain waiting for ever.
        String method = call.getMethodDescriptor().getFullMethodName();
        if (method.startsWith("grpc.health.")
                || method.startsWith("grpc.reflection.")
                || method.startsWith("xds.service.orca.")) {
            return next.startCall(call, headers);
        }
        RequestMeter.Request request = meter.begin();
        try {
            return new Ending<>(next.startCall(new Closing<>(call, request), headers), request);
        } catch (RuntimeException | Error e) {
            request.fail();
            throw e;
        }
    }

    private static final class Closing<Q, R> extends SimpleForwardingServerCall<Q, R> {
        private final RequestMeter.Request request;

        Closing(ServerCall<Q, R> call, RequestMeter.Request request) {
            super(call);
            this.request = request;
        }

        @Override
        public void close(Status status, Metadata trailers) {
            request.end(ServerFaults.isServerFault(status));
            super.close(status, trailers);
        }
    }

    /** Ends the calls that their handler never closed. */
    private static final class Ending<Q> extends SimpleForwardingServerCallListener<Q> {
        /** A client's deadline passes, and it cancels, a little before the server's copy of that deadline. */
        private static final long DEADLINE_SKEW_MILLIS = 20;

        private final RequestMeter.Request request;

        Ending(ServerCall.Listener<Q> listener, RequestMeter.Request request) {
            super(listener);
            this.request = request;
        }

        @Override
        public void onCancel() {
            Deadline deadline = Context.current().getDeadline();
            request.end(deadline != null && deadline.timeRemaining(TimeUnit.MILLISECONDS) < DEADLINE_SKEW_MILLIS);
            super.onCancel();
        }

        /** If the request is still open, its handler threw and gRPC closed the call. */
        @Override
        public void onComplete() {
            request.fail();
            super.onComplete();
        }
    }
}
