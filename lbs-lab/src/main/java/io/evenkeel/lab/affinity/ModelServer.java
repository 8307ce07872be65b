package io.evenkeel.lab.affinity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.transport.http.Json;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Serves a {@link ModelEngine} over HTTP. It streams the first token and the last, and says in them what was cached and how long each took. */
final class ModelServer {
    /** Comes before a request's place in the trace, in a field that every router passes on. */
    static final String REQUEST_MARK = "request#";

    final HostPort address = Ports.free();
    final ModelEngine engine;

    private final String fleet;
    private final int number;
    private final PromptTrace trace;
    private final TraceClock clock;

    ModelServer(Lab lab, String fleet, int number, ModelEngine engine, PromptTrace trace, TraceClock clock) {
        this.fleet = fleet;
        this.number = number;
        this.engine = engine;
        this.trace = trace;
        this.clock = clock;
        // SGLang's router first tries gRPC, which HTTP/1 alone would log as a fault.
        DisposableServer server = HttpServer.create()
                .protocol(HttpProtocol.HTTP11, HttpProtocol.H2C)
                .host(address.host())
                .port(address.port())
                .handle(this::answer)
                .bindNow();
        lab.own(server::dispose);
    }

    private Mono<Void> answer(HttpServerRequest request, HttpServerResponse response) {
        if (request.uri().equals("/metrics")) {
            return response.header("Content-Type", "text/plain; version=0.0.4")
                    .sendString(Mono.just(engine.metrics()))
                    .then();
        }
        if (!request.uri().endsWith("/completions")) {
            // Routers ask about a server's health and its model, by several paths.
            return response.header("Content-Type", "application/json")
                    .sendString(Mono.just("{}"))
                    .then();
        }
        return request.receive()
                .aggregate()
                .asString(ISO_8859_1)
                .flatMap(body -> response.header("Content-Type", "text/event-stream")
                        .sendString(tokens(body))
                        .then());
    }

    private Flux<String> tokens(String body) {
        int mark = body.indexOf(REQUEST_MARK) + REQUEST_MARK.length();
        int index = Integer.parseInt(body, mark, body.indexOf('"', mark), 10);
        double start = clock.now();
        return Flux.create(events -> {
            engine.submit(
                    trace.requests().get(index),
                    start,
                    cached -> events.next(
                            event(Map.of("server", number, "cached", cached, "after", clock.now() - start))),
                    () -> events.next(event(Map.of("after", clock.now() - start)))
                            .next("data: [DONE]\n\n")
                            .complete());
            clock.ended(new TraceClock.Delivery(fleet, index));
        });
    }

    private static String event(Map<String, Number> fields) {
        return "data: " + Json.write(fields) + "\n\n";
    }
}
