package io.evenkeel.lab.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What callers send and backends answer passes through the printed Envoy. Each test plays both ends, byte by byte. */
@ExtendWith(LabExtension.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class EnvoyHttpIT {
    private static final String GET = "GET / HTTP/1.1\nhost: raw\n";
    /** Closing keeps a test from finding the connection of the last. */
    private static final String OK = "HTTP/1.1 200 OK\nconnection: close\ncontent-length: 0\n";

    private static final String WEBSOCKET = "connection: Upgrade\nupgrade: websocket\n\n";
    private static final String LARGE_HEADER = "x-large: " + "x".repeat(200_000) + "\n";
    private static final String MANY_HEADERS =
            IntStream.range(0, 500).mapToObj(i -> "x-" + i + ": 1\n").collect(Collectors.joining());

    private ServerSocket backend;
    private Envoy envoy;

    @BeforeAll
    void start(Lab lab, Server serve) throws IOException {
        HostPort address = Ports.free();
        backend = lab.own(new ServerSocket(address.port(), 0, InetAddresses.forString(address.host())));
        backend.setSoTimeout((int) Lab.PATIENCE.dividedBy(8).toMillis());
        String plain = "endpoints: ['%s']\ncluster: {outlier_detection: {enabled: false}".formatted(address);
        Map<String, String> files = Map.of(
                "raw",
                plain + "}",
                "Raw.Capitals",
                plain + "}",
                "raw-broken",
                plain + "}",
                "raw-timed",
                plain + ", timeout: 1s}",
                "raw-retried",
                plain + ", retries: {on: unavailable}}",
                "raw-retried-often",
                plain + ", retries: {attempts: 3, on: unavailable}}",
                "raw-half-dead",
                plain.replace("']", "', '" + Ports.free() + "']") + "}");
        files.forEach(serve::configure);
        Lab.await("the services")
                .until(() -> files.keySet().stream()
                        .noneMatch(name -> serve.weights(name).isEmpty()));
        envoy = Envoy.start(lab, serve.xds(), "--services=" + String.join(",", files.keySet()));
    }

    static Stream<Arguments> requests() {
        return Stream.of(
                argumentSet("HTTP/1.0", "GET /old HTTP/1.0\nhost: raw\n", "GET /old "),
                argumentSet("an offer of TLS", GET + "connection: Upgrade\nupgrade: TLS/1.2\n", "GET / "),
                argumentSet("an offer of HTTP/2", GET + "connection: Upgrade\nupgrade: h2c\n", "GET / "),
                argumentSet("an offer of several", GET + "connection: Upgrade\nupgrade: HTTP/2.0, IRC/6.9\n", "GET / "),
                argumentSet("a large header", GET + LARGE_HEADER, LARGE_HEADER),
                argumentSet("many headers", GET + MANY_HEADERS, MANY_HEADERS),
                argumentSet("an underscore", GET + "api_key: 1\n", "api_key: 1\n"),
                argumentSet("a method of its own", "BAN / HTTP/1.1\nhost: raw\n", "BAN / "),
                argumentSet(
                        "an untidy path", "GET //a/../b%2Fc;d?e=[|] HTTP/1.1\nhost: raw\n", " //a/../b%2Fc;d?e=[|] "),
                argumentSet("a whole URL, as to a proxy", "GET http://raw/a HTTP/1.1\nhost: raw\n", "GET /a "),
                argumentSet("a Host with a port", "GET / HTTP/1.1\nhost: raw:8080\n", "host: raw:8080\n"),
                argumentSet("a Host in capitals", "GET / HTTP/1.1\nhost: RAW\n", "host: RAW\n"),
                argumentSet("a Host with a final dot", "GET / HTTP/1.1\nhost: raw.:80\n", "host: raw.:80\n"),
                argumentSet("a name with capitals", "GET / HTTP/1.1\nhost: Raw.Capitals\n", "host: Raw.Capitals\n"));
    }

    @ParameterizedTest
    @MethodSource("requests")
    void aRequestReachesTheBackendAsItWasSent(String request, String seen, Lab lab) throws IOException {
        RawConnection caller = call(lab, request + "\n");

        RawConnection server = accept(lab);
        assertThat(server.readBlock()).contains(seen).doesNotContain("upgrade", "x-envoy-retry-on");
        server.send(OK + "\n");

        assertThat(caller.readBlock()).contains(" 200 OK\n");
    }

    static Stream<Arguments> responseHeaders() {
        return Stream.of(
                argumentSet("a large header", LARGE_HEADER),
                argumentSet("many headers", MANY_HEADERS),
                argumentSet("the server's name", "server: shop\n"));
    }

    @ParameterizedTest
    @MethodSource("responseHeaders")
    void aResponseReachesTheCallerAsItWasSent(String headers, Lab lab) throws IOException {
        RawConnection caller = call(lab, GET + "\n");

        RawConnection server = accept(lab);
        server.readBlock();
        server.send(OK + headers + "\n");

        assertThat(caller.readBlock()).startsWith("HTTP/1.1 200").contains(headers);
    }

    @Test
    void trailersPassBothWaysAfterA100Continue(Lab lab) throws IOException {
        String chunked = "transfer-encoding: chunked\n\n";
        String body = "1\na\n0\nchecksum: 7\n\n";
        RawConnection caller = call(lab, "PUT / HTTP/1.1\nhost: raw\nexpect: 100-continue\n" + chunked);
        assertThat(caller.readBlock()).startsWith("HTTP/1.1 100");
        caller.send(body);

        RawConnection server = accept(lab);
        server.readBlock();
        assertThat(server.readBlock()).isEqualTo(body);
        server.send("HTTP/1.1 200 OK\nconnection: close\n" + chunked + body);

        assertThat(caller.readBlock()).startsWith("HTTP/1.1 200");
        assertThat(caller.readBlock()).isEqualTo(body);
    }

    @Test
    void aWebSocketOpensAndOutlivesTheTimeoutThatEndsLaterRequests(Lab lab) throws IOException {
        RawConnection caller = call(lab, "GET / HTTP/1.1\nhost: raw-timed\n" + WEBSOCKET);
        RawConnection server = accept(lab);
        assertThat(server.readBlock()).contains("upgrade: websocket");
        server.send("HTTP/1.1 101 Switching Protocols\n" + WEBSOCKET);
        assertThat(caller.readBlock()).startsWith("HTTP/1.1 101");

        RawConnection neverSent = call(lab, "PUT / HTTP/1.1\nhost: raw-timed\ncontent-length: 1\n\n");
        accept(lab);
        assertThat(neverSent.readBlock()).startsWith("HTTP/1.1 408");

        caller.send("ping");
        assertThat(server.read(4)).isEqualTo("ping");
        server.send("pong");
        assertThat(caller.read(4)).isEqualTo("pong");
    }

    @ParameterizedTest
    @ValueSource(strings = {"raw", "raw-retried"})
    void whenTheBackendClosesAConnectionInUseAGetIsRepeatedAndAPostIsNot(String service, Lab lab) throws IOException {
        for (String method : List.of("GET", "POST")) {
            RawConnection caller = call(lab, "%s / HTTP/1.1\nhost: %s\n\n".formatted(method, service));
            try (RawConnection closing = accept(lab)) {
                closing.readBlock();
            }
            if (method.equals("GET")) {
                RawConnection server = accept(lab);
                server.readBlock();
                server.send(OK + "\n");
            }
            assertThat(caller.readBlock()).startsWith(method.equals("GET") ? "HTTP/1.1 200" : "HTTP/1.1 503");
        }
    }

    /** It may be what crashes them. A service that sets its own number of retries gets those. */
    @ParameterizedTest
    @CsvSource({"raw-broken, 2, true", "raw-retried-often, 4, false"})
    void aGetThatBreaksEveryConnectionIsSentOnlySoOften(String service, int times, boolean cutShort, Lab lab)
            throws IOException {
        RawConnection caller = call(lab, "GET / HTTP/1.1\nhost: %s\n\n".formatted(service));

        for (int i = 0; i < times; i++) {
            try (RawConnection closing = accept(lab)) {
                assertThat(closing.readBlock()).startsWith("GET /").doesNotContain("x-evenkeel");
            }
        }

        assertThat(caller.readBlock()).startsWith("HTTP/1.1 503");
        if (cutShort) {
            // Envoy had dialled for the attempt that it then refused. No other test may take that connection for its
            // own.
            accept(lab);
        }
    }

    @Test
    void aLargeUploadIsRetriedPastADeadEndpoint(Lab lab) throws IOException {
        String body = "x".repeat(12 << 20);
        while (envoy.stat("cluster.raw-half-dead.upstream_rq_retry") < 3) {
            RawConnection caller =
                    call(lab, "POST / HTTP/1.1\nhost: raw-half-dead\ncontent-length: " + body.length() + "\n\n");
            new Thread(new FutureTask<>(() -> {
                        caller.send(body);
                        return null;
                    }))
                    .start();

            RawConnection server = accept(lab);
            server.readBlock();
            assertThat(server.read(body.length()).length()).isEqualTo(body.length());
            server.send(OK + "\n");

            assertThat(caller.readBlock()).startsWith("HTTP/1.1 200");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"evenkeel-xds", "Evenkeel-XDS:80", "evenkeel-xds.", "EVENKEEL-XDS.:"})
    void noSpellingOfItsNameReachesTheControlPlane(String host, Lab lab) throws IOException {
        assertThat(call(lab, "GET / HTTP/1.1\nhost: " + host + "\n\n").readBlock())
                .startsWith("HTTP/1.1 404");
    }

    private RawConnection call(Lab lab, String request) throws IOException {
        Socket socket = new Socket(
                InetAddresses.forString(envoy.address().host()), envoy.address().port());
        RawConnection caller = lab.own(new RawConnection(socket));
        caller.send(request);
        return caller;
    }

    private RawConnection accept(Lab lab) throws IOException {
        return lab.own(new RawConnection(backend.accept()));
    }
}
