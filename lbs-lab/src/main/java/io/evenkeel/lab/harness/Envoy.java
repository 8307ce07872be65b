package io.evenkeel.lab.harness;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Client.Answer;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** A real Envoy, started from what {@code evenkeel bootstrap envoy} prints. */
public final class Envoy {
    private final Lab lab;
    private final HostPort listener = Ports.free();
    private final HostPort admin = Ports.free();
    private final Program program;

    private Envoy(Lab lab, HostPort xds, UnaryOperator<String> edit, String... flags) {
        this.lab = lab;
        String envoy = Peer.ENVOY.program();
        List<String> arguments = new ArrayList<>(List.of(flags));
        arguments.addAll(List.of("--xds=" + xds, "--listen=" + listener, "--admin=" + admin));
        String bootstrap = edit.apply(Product.bootstrap(lab, "envoy", arguments));
        String file = lab.newFile("envoy.yaml", bootstrap).toString();
        program = lab.start(
                "envoy",
                Map.of(),
                List.of(envoy, "-c", file, "--concurrency", "1", "--disable-hot-restart", "--log-level", "warn"));
    }

    /** Runs the bootstrap as it is printed for these flags, and waits until Envoy takes requests. */
    public static Envoy start(Lab lab, HostPort xds, String... flags) {
        return launch(lab, xds, UnaryOperator.identity(), flags).awaitReady();
    }

    /** Like {@link #start}, with a chance to edit the bootstrap, and without waiting. */
    public static Envoy launch(Lab lab, HostPort xds, UnaryOperator<String> edit, String... flags) {
        return new Envoy(lab, xds, edit, flags);
    }

    public Envoy awaitReady() {
        Lab.await("Envoy to be ready")
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    program.requireAlive();
                    return Http.get(admin, "/ready").statusCode() == 200;
                });
        return this;
    }

    public Program program() {
        return program;
    }

    /** Where it takes callers' requests. */
    public HostPort address() {
        return listener;
    }

    public HostPort adminAddress() {
        return admin;
    }

    /** A JSON page of the admin listener, such as {@code /config_dump}. */
    public JsonNode admin(String path) {
        return Http.json(Http.body(Http.get(admin, path), 200));
    }

    /** A counter or a gauge, such as {@code cluster.cart.update_success}. It is 0 until Envoy has made it. */
    public long stat(String name) {
        for (JsonNode stat : admin("/stats?format=json&filter=" + name).path("stats")) {
            if (stat.path("name").asText().equals(name)) {
                return stat.path("value").asLong();
            }
        }
        return 0;
    }

    /** An application that knows nothing of xDS, and calls through this Envoy. */
    public Client client(Backend.Protocol protocol) {
        return protocol == Backend.Protocol.GRPC ? grpcClient() : httpClient(lab, listener);
    }

    private Client grpcClient() {
        Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
        lab.own(() -> channels.values().forEach(ManagedChannel::shutdownNow));
        return Identify.over(service -> channels.computeIfAbsent(
                service,
                authority -> NettyChannelBuilder.forAddress(listener.host(), listener.port())
                        .usePlaintext()
                        .overrideAuthority(authority)
                        .disableRetry()
                        .directExecutor()
                        .build()));
    }

    /** Calls any proxy, with the service's name as the Host. */
    public static Client httpClient(Lab lab, HostPort listener) {
        ConnectionProvider connections = ConnectionProvider.create("envoy");
        lab.own(connections::dispose);
        HttpClient http = HttpClient.create(connections)
                .host(listener.host())
                .port(listener.port())
                .disableRetry(true);
        return (host, timeout) -> {
            try {
                return Objects.requireNonNull(http.headers(headers -> headers.set("Host", host))
                        .get()
                        .uri("/")
                        .responseSingle((response, body) -> body.asString()
                                .defaultIfEmpty("")
                                .<Answer>map(text -> response.status().code() == 200
                                        ? new Answer.Served(text)
                                        : new Answer.Failed(response.status() + " " + text)))
                        .block(timeout));
            } catch (RuntimeException e) {
                return new Answer.Failed(e.toString());
            }
        };
    }
}
