package io.evenkeel.transport.listen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import com.google.common.io.ByteStreams;
import com.google.common.io.Closer;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.memory.MemoryBudgets;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.http.Router;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests are written by hand, since a client library would mend or refuse some of them. */
class HttpListenerTest {
    private static final int LIMIT = 10;

    private final AtomicInteger handled = new AtomicInteger();
    private final MemoryBudgets memory = new MemoryBudgets(128 << 20);
    private final Sockets sockets = new Sockets(Map.of(), 1, memory);
    private final BlockingQueue<Runnable> ownThreads = new LinkedBlockingQueue<>();
    private final CompletableFuture<Void> mayFinish = new CompletableFuture<>();
    private volatile boolean full;
    private HttpListener listener;

    @BeforeEach
    void listen() {
        MeterRegistry meters = new SimpleMeterRegistry();
        CredentialReloader reloader = new CredentialReloader(meters);
        AccessControl accessControl =
                new AccessOptions().load(new CredentialOptions().load(reloader), reloader, meters);
        Router router = new Router(List.of(
                Route.open("/probe", request -> ApiResponse.text(200, "alive")),
                Route.get(
                        "/list/{blocks}",
                        Right.READ,
                        request -> ApiResponse.listing("text/plain", body -> {
                            for (int i = Integer.parseInt(request.segment("blocks")); i > 0; i--) {
                                body.write(new byte[1 << 20]);
                            }
                        })),
                Route.post("/large", Right.REPORT, 64 << 20, request -> {
                            handled.incrementAndGet();
                            mayFinish.join();
                            return ApiResponse.text(200, "taken");
                        })
                        .on(ownThreads::add),
                Route.post("/echo", Right.REPORT, LIMIT, request -> {
                    handled.incrementAndGet();
                    return ApiResponse.text(200, request.body().toStringUtf8());
                })));
        ListenAddress listenAddress = ListenAddress.of("--http", new HostPort("127.0.0.1", 0), accessControl, false);
        listener = new HttpListener(
                sockets, listenAddress, accessControl, router, BodyHandler.PendingRequest::answerHere, task -> {
                    if (full) {
                        throw new RejectedExecutionException();
                    }
                    task.run();
                });
    }

    @AfterEach
    void close() {
        listener.close();
        sockets.close();
    }

    @Test
    void aBodyAtTheLimitIsTaken() throws IOException {
        assertThat(send("POST /echo", "Content-Length: 10", "0123456789"))
                .startsWith("HTTP/1.1 200")
                .endsWith("0123456789");
    }

    @Test
    void aLongerOneIsRefusedBeforeItIsSentOrAsSoonAsItShows() throws IOException {
        assertThat(send("POST /echo", "Content-Length: 11", ""))
                .startsWith("HTTP/1.1 413")
                .contains("at most 10");
        assertThat(send("POST /echo", "Transfer-Encoding: chunked", "6\r\n012345\r\n6\r\n012345\r\n"))
                .startsWith("HTTP/1.1 413");
        assertThat(handled).hasValue(0);
    }

    @Test
    void whenEveryHandlerIsBusyRequestsAreRefusedAndProbesAreNot() throws IOException {
        full = true;

        assertThat(send("POST /echo", "Content-Length: 1", "x")).startsWith("HTTP/1.1 503");
        assertThat(send("GET /probe", "Accept: */*", "")).endsWith("alive");
    }

    @Test
    void aServerThatHasStoppedItsHandlersSaysThatItIsShuttingDown() throws Exception {
        try (Socket kept = open("POST /echo", "Content-Length: 2", "x")) {
            await().atMost(Duration.ofMinutes(1)).until(() -> memory.requests().used() > 0);
            Thread draining =
                    new Thread(() -> assertThatCode(() -> listener.drain(new Listener.Drain(Duration.ZERO, false)))
                            .doesNotThrowAnyException());
            draining.start();
            await().atMost(Duration.ofMinutes(1)).until(() -> draining.getState() == Thread.State.TIMED_WAITING);
            full = true;

            kept.getOutputStream().write('y');

            assertThat(new String(kept.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .startsWith("HTTP/1.1 503")
                    .contains("is shutting down");
            draining.join();
        }
    }

    @Test
    void aConnectionPastTheLimitIsClosedAtOnceUntilAnotherEnds() throws IOException {
        try (Closer closer = Closer.create()) {
            List<Socket> held = new ArrayList<>();
            for (int i = 0; i <= 1 + ConnectionLimit.SPARE; i++) {
                held.add(closer.register(
                        new Socket(listener.address().host(), listener.address().port())));
            }
            Socket last = held.get(1 + ConnectionLimit.SPARE);
            last.setSoTimeout(120_000);
            assertThat(last.getInputStream().read()).isEqualTo(-1);

            held.get(0).close();

            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptions()
                    .until(() -> send("GET /probe", "Accept: */*", "").endsWith("alive"));
        }
    }

    @Test
    void pastTheLimitNoCallerKeepsItsConnectionSoProbesStillPass() throws IOException {
        try (Closer closer = Closer.create()) {
            closer.register(
                    new Socket(listener.address().host(), listener.address().port()));
            for (int i = 0; i < 2 * ConnectionLimit.SPARE; i++) {
                Socket keeper = closer.register(
                        new Socket(listener.address().host(), listener.address().port()));
                keeper.setSoTimeout(120_000);
                keeper.getOutputStream().write("GET /probe HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));

                assertThat(keeper.getInputStream().readAllBytes())
                        .asString(UTF_8)
                        .endsWith("alive");
            }
        }
    }

    @Test
    void aBodyWithNoRoomIsRefusedBeforeItIsSentAndSmallRequestsGoOn() throws IOException {
        try (Socket first = open("POST /large", "Content-Length: " + (8 << 20), "")) {
            awaitMemory(used -> used > 8 << 20);

            assertThat(send("POST /large", "Content-Length: " + (8 << 20), ""))
                    .startsWith("HTTP/1.1 503")
                    .contains("Retry-After", "requests under way");
            assertThat(send("POST /echo", "Content-Length: 1", "x")).startsWith("HTTP/1.1 200");
        }
        awaitMemory(used -> used == 0);
    }

    @Test
    void whatCouldNeverFitIsNotInvitedBack() throws IOException {
        assertThat(send("POST /large", "Content-Length: " + (60 << 20), ""))
                .startsWith("HTTP/1.1 413")
                .contains("-Xmx");
        assertThat(send("GET /list/60", "Accept: */*", ""))
                .startsWith("HTTP/1.1 503")
                .contains("-Xmx")
                .doesNotContain("Retry-After");
        awaitMemory(used -> used == 0);
    }

    @Test
    void anAnswerCountsUntilItIsRead() throws IOException {
        try (Socket slow = open("GET /list/30", "Accept: */*", "")) {
            assertThat(slow.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");

            assertThat(send("GET /list/30", "Accept: */*", "")).startsWith("HTTP/1.1 503");

            assertThat(ByteStreams.exhaust(slow.getInputStream())).isGreaterThan(30 << 20);
        }
        awaitMemory(used -> used == 0);
    }

    @Test
    void aRequestWhoseCallerHasLeftCountsWhileItsHandlerRuns() throws Exception {
        try (Socket impatient = open("POST /large", "Content-Length: 1000", "x".repeat(1000))) {
            new Thread(ownThreads.take()).start();
            await().atMost(Duration.ofMinutes(1)).until(() -> handled.get() == 1);
        }
        // Returns once the listener has ended the request.
        listener.drain(new Listener.Drain(Duration.ZERO, false));
        assertThat(memory.requests().used()).isEqualTo(MemoryCosts.ofMessage(1000));

        mayFinish.complete(null);

        awaitMemory(used -> used == 0);
    }

    @ParameterizedTest
    @CsvSource({
        "GET /echo, Accept: */*, 405, takes POST",
        "GET /echo, Accept: */*, 405, Allow: POST",
        "GET /nothing, Accept: */*, 404, no route /nothing",
        "POST /echo, Content-Encoding: gzip, 415, compressed",
        "POST /echo, Origin: http://elsewhere.example, 403, elsewhere.example"
    })
    void aRefusalSaysWhy(String request, String header, int status, String reason) throws IOException {
        assertThat(send(request, header, "")).startsWith("HTTP/1.1 " + status).contains(reason);
        assertThat(handled).hasValue(0);
    }

    private void awaitMemory(Predicate<Long> condition) {
        await().atMost(Duration.ofMinutes(1)).until(memory.requests()::used, condition);
    }

    private String send(String request, String header, String body) throws IOException {
        try (Socket socket = open(request, header, body)) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private Socket open(String request, String header, String body) throws IOException {
        Socket socket = new Socket(listener.address().host(), listener.address().port());
        socket.setSoTimeout(120_000);
        String text = request + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n" + header + "\r\n\r\n" + body;
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }
}
