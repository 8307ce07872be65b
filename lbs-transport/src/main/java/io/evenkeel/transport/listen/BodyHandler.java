package io.evenkeel.transport.listen;

import com.google.protobuf.ByteString;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Router;
import io.netty.buffer.ByteBuf;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Decides what becomes of a request whose caller is admitted and whose body is still unread. */
@FunctionalInterface
public interface BodyHandler {
    /** Must not block. If it sends the response's head itself, only the body of its answer is used. */
    Mono<ApiResponse> take(PendingRequest call);

    record PendingRequest(
            HttpServerRequest request,
            HttpServerResponse response,
            Router.Match match,
            Caller caller,
            Reservation memory,
            BodyReader reader) {
        /** The usual course: read the whole body, and run the route. */
        public Mono<ApiResponse> answerHere() {
            return reader.read(request.receive(), body -> match.run(caller, body));
        }
    }

    @FunctionalInterface
    interface BodyReader {
        /** Gathers a body within the listener's limits, and then runs {@code handler} where it may block. */
        Mono<ApiResponse> read(Flux<ByteBuf> chunks, Function<ByteString, ApiResponse> handler);
    }
}
