package io.evenkeel.sources;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** An HTTP server on loopback that answers as a test says. */
public final class StubServer implements AutoCloseable {
    public interface Answer extends BiFunction<HttpServerRequest, HttpServerResponse, Publisher<Void>> {
        Answer NEVER = (request, response) -> Mono.never();

        static Answer status(int code) {
            return (request, response) -> response.status(code).send();
        }

        static Answer text(String text) {
            return (request, response) -> response.sendString(Mono.just(text));
        }
    }

    public final List<String> asked = new CopyOnWriteArrayList<>();
    public volatile Answer answer;
    private final DisposableServer server;

    public StubServer(Answer first, UnaryOperator<HttpServer> settings) {
        answer = first;
        server = settings.apply(HttpServer.create().host("127.0.0.1"))
                .handle((request, response) -> {
                    asked.add(request.uri());
                    return answer.apply(request, response);
                })
                .bindNow();
    }

    public Address address() {
        return Address.parse("127.0.0.1:" + server.port());
    }

    public DiscoveredEndpoint listed() {
        return new DiscoveredEndpoint(address(), "", "", Map.of(), 1);
    }

    @Override
    public void close() {
        server.disposeNow();
    }
}
