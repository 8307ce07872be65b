package io.evenkeel.lab.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.lab.harness.Http3Client;
import io.evenkeel.lab.harness.Http3Client.Answer;
import io.evenkeel.lab.harness.Http3Client.Caller;
import io.evenkeel.lab.harness.Http3Client.Request;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.http3.Http3Listener;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.upload.UploadRelay;
import io.evenkeel.transport.upload.UploadServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** quic-go against the listener, which runs in this JVM so that each case can have its own. */
@ExtendWith(LabExtension.class)
class Http3IT {
    private static final int MAX_BODY = 4 << 20;

    private final Lifetime lifetime = new Lifetime();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final CredentialReloader reloader = new CredentialReloader(meters);
    private final Sockets sockets = lifetime.own(new Sockets(Map.of()));
    private final HostPort address = Ports.free();
    private final AtomicInteger handled = new AtomicInteger();
    private final CompletableFuture<ApiResponse> late = new CompletableFuture<>();
    private final Router router = new Router(List.of(
            Route.open("/probe", request -> ApiResponse.text(200, "alive")),
            Route.get(
                    "/who",
                    Right.READ,
                    request -> ApiResponse.text(200, request.caller().name())),
            Route.get("/large", Right.READ, request -> ApiResponse.text(200, "x".repeat(MAX_BODY))),
            Route.upload(
                    "/upload",
                    Right.OPERATE,
                    MAX_BODY,
                    request -> ApiResponse.text(200, request.body().toStringUtf8())),
            Route.post("/late", Right.REPORT, MAX_BODY, request -> {
                handled.incrementAndGet();
                return late.join();
            }),
            Route.post("/echo", Right.REPORT, MAX_BODY, request -> {
                handled.incrementAndGet();
                return ApiResponse.text(200, request.body().toStringUtf8());
            })));

    @TempDir
    Path folder;

    private Certificates certificates;
    private Credentials credentials;
    private AccessControl access;
    private UploadRelay relay;
    private Http3Client client;

    @BeforeEach
    void prepare(Lab lab) throws IOException {
        client = new Http3Client(lab);
        certificates = Certificates.create(folder.resolve("tls"), address.host());
    }

    @AfterEach
    void stop() {
        lifetime.close();
    }

    @Test
    void theRoutesOfTcpAreServedAndTcpSaysSo() throws Exception {
        listen();
        Caller caller = caller();
        String body = "0123456789abcde\n".repeat(MAX_BODY / 16);

        assertThat(caller.get("/probe").require(200)).isEqualTo("alive");
        for (String path : List.of("/echo", "/upload")) {
            assertThat(caller.post(path, body).require(200).equals(body))
                    .as(path)
                    .isTrue();
        }
        assertThat(caller.send("POST", "/echo", Map.of("Expect", "100-continue"), "a")
                        .require(200))
                .isEqualTo("a");
        for (String path : List.of("/probe", "/large")) {
            assertThat(caller.send("HEAD", path, Map.of(), "").require(200)).isEmpty();
        }
        caller.get("/none").require(404);
        caller.post("/echo", body + "!").require(413);
        caller.send("POST", "/echo", Map.of("Origin", "https://other.example"), "a")
                .require(403);
        caller.send("GET", "/who", Map.of("Host", "other.example"), "").require(403);
        // More than a connection may have at once, so refused ones must give their place back.
        IntStream.range(0, 250).forEach(i -> caller.post("/none", "unread").require(404));
        assertThat(caller.get("/probe").connections()).isOne();

        HttpResponse<String> overTcp = HttpClient.newBuilder()
                .sslContext(credentials.forHttps())
                .build()
                .send(
                        HttpRequest.newBuilder(URI.create("https://" + address + "/probe"))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        assertThat(overTcp.headers().firstValue("Alt-Svc")).hasValue("h3=\":" + address.port() + "\"; ma=3600");
    }

    @Test
    void aBodyThatIsCutShortReachesNoHandlerAndHoldsNothing() {
        listen();
        Caller caller = caller();

        assertThat(caller.send("POST", "/echo", Map.of("Content-Length", "10"), "half")
                        .error())
                .contains("H3_MESSAGE_ERROR");
        Request cancelled = caller.begin("/echo", Map.of(), "half");
        Lab.await("the start of the body")
                .until(() -> sockets.memory().requests().used() > 0);
        cancelled.cancel();

        Lab.await("the memory of both")
                .atMost(Duration.ofSeconds(50))
                .until(() -> openRequests() == 0 && sockets.memory().requests().used() == 0);
        assertThat(handled).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1 << 20})
    void aRequestThatIsCancelledWhileItsHandlerRunsHoldsNothing(int answerBytes) {
        listen();
        Caller caller = caller();
        Request cancelled = caller.begin("/late", Map.of(), "a");
        cancelled.end("");
        Lab.await("its handler").until(() -> handled.get() == 1);
        cancelled.cancel();
        cancelled.answer();
        // These round trips take the cancellation to the server, and the acknowledgement of its reset.
        IntStream.range(0, 3).forEach(i -> caller.get("/probe").require(200));

        late.complete(ApiResponse.text(200, "x".repeat(answerBytes)));

        Lab.await("its memory, before an unread answer's minute is over")
                .atMost(Duration.ofSeconds(50))
                .until(() -> openRequests() == 0 && sockets.memory().requests().used() == 0);
    }

    @Test
    void anUploadIsRelayedToAServerOverTcp() {
        listen();
        UploadServer uploads = lifetime.own(new UploadServer(meters));
        ListenAddress behind = ListenAddress.of("--http", Ports.free(), access, false);
        lifetime.own(new HttpListener(sockets, behind, access, router, uploads, lifetime.scheduler("server", 1)));
        relay.use(List.of(uploads.at(behind.address())));
        // Several windows long, so that the relay sets the pace.
        String body = "0123456789abcde\n".repeat(1 << 16);

        assertThat(caller().post("/upload", body).require(200).equals(body)).isTrue();
        assertThat(meters.counter("evenkeel.uploads", "outcome", "relayed").count())
                .isOne();
    }

    @Test
    void aResumedSessionHasNoEarlyData() {
        listen();
        Caller caller = caller().patientFor(Duration.ofSeconds(30));
        caller.get("/probe").require(200);
        // Headers past their limit end the connection.
        assertThat(caller.send("GET", "/probe", Map.of("Long", "x".repeat(30_000)), "")
                        .status())
                .isZero();

        Answer again = caller.get("/probe");

        assertThat(again.resumed()).isTrue();
        assertThat(again.used0Rtt()).isFalse();
    }

    @Test
    void tokensAndCertificatesGiveTheirRightsAndAreRenewed() throws IOException {
        Files.writeString(folder.resolve("token"), "0123456789abcdef0123456789abcdef");
        Path callers = Files.writeString(folder.resolve("access.yaml"), """
                callers:
                  - {name: reader, certificate: client, rights: [read]}
                  - {name: sender, token_file: token, rights: [report], services: ["*"]}
                """);
        listen("--tls-client-ca=" + certificates.ca(), "--access=" + callers);
        reloader.start(lifetime);
        Map<String, String> bearer = Map.of("Authorization", "Bearer " + Files.readString(folder.resolve("token")));
        Caller stranger = caller();
        Caller reader = caller().showing(certificates.clientCertificate(), certificates.clientKey());

        stranger.get("/probe").require(200);
        stranger.get("/who").require(401);
        stranger.send("GET", "/who", bearer, "").require(403);
        stranger.send("POST", "/echo", bearer, "a").require(200);
        assertThat(reader.get("/who").require(200)).isEqualTo("reader");
        reader.post("/echo", "a").require(403);

        // A new authority signs both sides, so only a new handshake with the new files can succeed.
        Certificates.create(certificates.folder(), address.host());
        Lab.await("the renewed certificates").until(() -> {
            Answer answer = reader.get("/who");
            return answer.status() == 200 && answer.connections() > 1 && !answer.resumed();
        });
    }

    @Test
    void requestsPastAConnectionsLimitWaitTheirTurn() {
        listen();
        Caller caller = caller();
        List<Request> requests = new ArrayList<>();
        while (requests.size() < 100) {
            requests.add(caller.begin("/echo", Map.of(), "a"));
        }
        Lab.await("all of them").until(() -> openRequests() == 100);

        CompletableFuture<Answer> further = CompletableFuture.supplyAsync(() -> caller.get("/probe"));
        caller().get("/probe").require(200);
        assertThat(further).isNotDone();

        requests.forEach(request -> assertThat(request.finish("b").require(200)).isEqualTo("ab"));
        further.join().require(200);
    }

    @Test
    void withNoRoomConnectionsAndRequestsAreRefusedAtOnce() {
        listen();
        Caller connected = caller();
        connected.get("/probe").require(200);
        Lab.await("its end").until(() -> openRequests() == 0);
        MemoryBudget memory = sockets.memory().clients();
        long rest = memory.limit() - memory.used();

        memory.take(rest);
        assertThat(caller().get("/probe").error()).contains("CONNECTION_REFUSED");
        assertThat(connected.post("/echo", "a").error()).contains("H3_REQUEST_REJECTED");
        assertThat(meters.counter("evenkeel.http3.connections.refused").count()).isPositive();

        memory.give(rest);
        connected.get("/probe").require(200);
    }

    @Test
    void aProcessThatStopsFinishesItsRequestsAndRefusesNewConnections() throws Exception {
        Http3Listener listener = listen();
        Request upload = caller().begin("/echo", Map.of(), "a");
        Lab.await("the upload").until(() -> openRequests() == 1);

        Future<?> drained = lifetime.scheduler("drain", 1).submit(() -> {
            listener.drain(new Listener.Drain(Duration.ZERO, false));
            return null;
        });

        Lab.await("a refusal").until(() -> caller().get("/probe").error().contains("CONNECTION_REFUSED"));
        assertThat(upload.finish("b").require(200)).isEqualTo("ab");
        drained.get();
    }

    @Test
    void itRefusesToStartAndSaysWhy() throws IOException {
        String cert = "--tls-cert=" + certificates.serverCertificate();
        String key = "--tls-key=" + certificates.serverKey();

        assertThat(Product.runHere("serve", "--http3").err()).contains("--http3 needs TLS", "--tls-cert");
        assertThat(Product.runHere("serve", "--http3", cert, key, "--http=" + address, "--udp=" + address)
                        .err())
                .contains("give --udp another port");
        try (DatagramSocket taken = new DatagramSocket(new InetSocketAddress(address.host(), address.port()))) {
            assertThatThrownBy(this::listen).hasMessageContaining("--http3 " + address + " is in use");
        }
    }

    @Test
    void aForwardingFolderThatOthersCanOpenIsRefused() throws IOException {
        Path open = Files.createDirectory(folder.resolve("s.quic"));
        Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxr-xr-x"));

        assertThatThrownBy(this::listen).hasMessageContainingAll(open.toString(), "only this user");
    }

    private Http3Listener listen(String... accessFlags) {
        credentials = CommandLine.populateCommand(
                        new CredentialOptions(),
                        "--tls-cert=" + certificates.serverCertificate(),
                        "--tls-key=" + certificates.serverKey(),
                        "--tls-ca=" + certificates.ca())
                .load(reloader);
        access = CommandLine.populateCommand(new AccessOptions(), accessFlags).load(credentials, reloader, meters);
        ListenAddress http = ListenAddress.of("--http", address, access, false);
        // With no server to pass an upload to, a relay reads it at its own pace and applies it here.
        relay = new UploadRelay(credentials, lifetime.scheduler("upload", 1), Duration.ZERO, meters);
        HttpListener overTcp =
                lifetime.own(new HttpListener(sockets, http, access, router, relay, lifetime.scheduler("http", 2)));
        ListenAddress udp = Http3Listener.addressBeside(http, access, null);
        return lifetime.own(new Http3Listener(sockets, udp, access, overTcp, folder.resolve("s"), meters));
    }

    private Caller caller() {
        return client.caller(address, certificates.ca());
    }

    /** A connection and a request each count as one connection. */
    private long openRequests() {
        return sockets.memory().clients().used() / MemoryCosts.CONNECTION
                - (long) meters.get("evenkeel.http3.connections").gauge().value();
    }
}
