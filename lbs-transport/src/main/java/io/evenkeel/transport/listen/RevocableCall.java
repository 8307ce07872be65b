package io.evenkeel.transport.listen;

import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;

/**
 * A stream that any thread may end while its service is sending on another. The service learns of the end through its listener,
 * and whatever it sends meanwhile is dropped.
 */
final class RevocableCall<Q, R> extends ForwardingServerCall.SimpleForwardingServerCall<Q, R> {
    private boolean closed;

    RevocableCall(ServerCall<Q, R> call) {
        super(call);
    }

    ServerCall.Listener<Q> start(Metadata headers, ServerCallHandler<Q, R> service, Runnable onEnd) {
        return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(service.startCall(this, headers)) {
            @Override
            public void onCancel() {
                onEnd.run();
                super.onCancel();
            }

            @Override
            public void onComplete() {
                onEnd.run();
                super.onComplete();
            }
        };
    }

    @Override
    public synchronized void sendHeaders(Metadata headers) {
        if (!closed) {
            super.sendHeaders(headers);
        }
    }

    @Override
    public synchronized void sendMessage(R message) {
        if (!closed) {
            super.sendMessage(message);
        }
    }

    @Override
    public synchronized void close(Status status, Metadata trailers) {
        if (!closed) {
            closed = true;
            super.close(status, trailers);
        }
    }
}
