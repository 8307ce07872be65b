package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Queue;

/** A scripted client's end of one stream. */
final class Wire<Q, R> {
    final Queue<R> received = new ArrayDeque<>();
    Status status;

    private final ClientCall<Q, R> call;
    private final Runnable settle;
    private boolean reading = true;

    Wire(Channel channel, MethodDescriptor<Q, R> method, Runnable settle) {
        this.settle = settle;
        call = channel.newCall(method, CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(R response) {
                        received.add(response);
                        if (reading) {
                            call.request(1);
                        }
                    }

                    @Override
                    public void onClose(Status closing, Metadata trailers) {
                        status = closing;
                    }
                },
                new Metadata());
        call.request(1);
        settle.run();
    }

    void send(Q request) {
        call.sendMessage(request);
        settle.run();
    }

    /** The one response that has come since the last was taken. */
    R take() {
        assertThat(received).hasSize(1);
        return received.remove();
    }

    /** Reads one more response, and then lets the transport back up. */
    void stopReading() {
        reading = false;
    }

    void resumeReading() {
        reading = true;
        call.request(1);
        settle.run();
    }

    void die() {
        call.cancel("the client died", null);
        settle.run();
    }
}
