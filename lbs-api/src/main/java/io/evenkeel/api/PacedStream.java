package io.evenkeel.api;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The server's end of a gRPC stream on which each request gets one answer. It reads a request only when there is room for
 * the answer, so a caller that never reads costs no memory.
 */
public final class PacedStream<Q, A> implements StreamObserver<Q> {
    private final ServerCallStreamObserver<A> call;
    private final Function<Q, A> handler;
    private final Consumer<PacedStream<Q, A>> onEnd;
    private boolean asked;
    private boolean ended;

    /** {@code handler} ends the stream by throwing a {@link StatusRuntimeException}. */
    public PacedStream(StreamObserver<A> answers, Function<Q, A> handler, Consumer<PacedStream<Q, A>> onEnd) {
        this.call = (ServerCallStreamObserver<A>) answers;
        this.handler = handler;
        this.onEnd = onEnd;
        call.disableAutoRequest();
        call.setOnReadyHandler(this::askForMore);
        call.setOnCancelHandler(this::markEnded);
    }

    /** Answers a call that has a single request, with a handler of the same kind. */
    public static <Q, A> void answerOnce(Q request, StreamObserver<A> answers, Function<Q, A> handler) {
        try {
            answers.onNext(handler.apply(request));
            answers.onCompleted();
        } catch (StatusRuntimeException e) {
            answers.onError(e);
        }
    }

    @Override
    public synchronized void onNext(Q request) {
        asked = false;
        try {
            if (!ended) {
                call.onNext(handler.apply(request));
                askForMore();
            }
        } catch (StatusRuntimeException e) {
            end(e.getStatus());
        }
    }

    @Override
    public void onError(Throwable cause) {
        markEnded();
    }

    @Override
    public synchronized void onCompleted() {
        if (markEnded()) {
            call.onCompleted();
        }
    }

    public synchronized void end(Status status) {
        if (markEnded()) {
            call.onError(status.asRuntimeException());
        }
    }

    private synchronized void askForMore() {
        if (!ended && !asked && call.isReady()) {
            asked = true;
            call.request(1);
        }
    }

    /** Returns whether the stream was still open. */
    private synchronized boolean markEnded() {
        boolean open = !ended;
        ended = true;
        onEnd.accept(this);
        return open;
    }
}
