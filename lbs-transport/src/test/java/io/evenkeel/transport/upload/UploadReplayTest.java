package io.evenkeel.transport.upload;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import com.google.protobuf.ByteString;
import io.evenkeel.api.HostPort;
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
import io.evenkeel.transport.listen.BodyHandler;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Sockets;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import javax.net.SocketFactory;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import reactor.core.publisher.Mono;

/** Real listeners on loopback, around a route that records what it is given. */
class UploadReplayTest {
    private static final String PATH = "/v1/config-restore";
    private static final int LIMIT = 8 << 20;
    private static final ByteString BODY = randomBytes(3 << 20);

    private record Applied(String by, String caller, String query, boolean intact) {}

    private final Closer owned = Closer.create();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<Applied> applied = new CopyOnWriteArrayList<>();
    private final List<UploadTarget> registered = new ArrayList<>();
    private volatile CompletableFuture<Void> mayApply = CompletableFuture.completedFuture(null);
    private Duration forSuccessor = Duration.ZERO;
    private Credentials credentials;
    private AccessControl accessControl;
    private UploadRelay relay;
    private HostPort proxy;

    @AfterEach
    void stop() throws IOException {
        owned.close();
        threads.shutdownNow();
    }

    @Test
    void anUploadFollowsARollingRestartAndAppliesOnce() throws IOException {
        startProxy();
        Server server = new Server("0").register();
        Sender sender = new Sender();
        for (int next = 1; next <= 3; next++) {
            int sent = sender.send(BODY.size() / 4);
            server.awaitBytes(sent);
            Server successor = new Server(String.valueOf(next)).register();
            server.stop();
            server = successor;
        }
        assertThat(sender.finish()).startsWith("HTTP/1.1 200").endsWith("done by 3");
        assertThat(applied).containsExactly(new Applied("3", "anyone", "true", true));
        assertThat(meters.counter("evenkeel.upload.replays").count()).isEqualTo(3);
    }

    @Test
    void aServerMayStopAtAnyPointOfAnUploadAtFullSpeed() throws IOException {
        startProxy();
        for (int eighths = 0; eighths <= 8; eighths++) {
            registered.clear();
            Server first = new Server("first").register();
            Server second = new Server("second");
            int point = Math.max(1, BODY.size() / 8 * eighths);
            CompletableFuture<Void> stopped = first.stopAt(point, second);
            assertThat(new Sender().finish()).startsWith("HTTP/1.1 200");
            stopped.join();
            assertThat(applied).hasSize(eighths + 1).allMatch(Applied::intact);
        }
    }

    @Test
    void anUploadWaitsForASuccessorThatRegistersLate() throws IOException {
        forSuccessor = Duration.ofMinutes(1);
        startProxy();
        Server server = new Server("old").register();
        Server successor = new Server("new");
        Sender sender = new Sender();
        server.awaitBytes(sender.send(1000));
        CompletableFuture<Void> stopped = CompletableFuture.runAsync(server::stop, threads);
        await(() -> meters.counter("evenkeel.upload.replays").count() == 1);
        successor.register();
        assertThat(sender.finish()).endsWith("done by new");
        stopped.join();
        assertThat(applied).containsExactly(new Applied("new", "anyone", "true", true));
    }

    @Test
    void aServerThatHasTheWholeUploadFinishesItBeforeItStops() throws IOException {
        mayApply = new CompletableFuture<>();
        startProxy();
        Server server = new Server("only").register();
        Sender sender = new Sender();
        sender.send(BODY.size());
        await(() -> applied.size() == 1);
        CompletableFuture<Void> stopped = CompletableFuture.runAsync(server::stop, threads);
        await(() -> server.offer().contains(" 503 "));
        assertThat(stopped).isNotDone();
        mayApply.complete(null);
        assertThat(sender.finish()).endsWith("done by only");
        assertThat(applied).hasSize(1);
    }

    @Test
    void afterItsLastReplayTheProxyAppliesTheUploadItself() throws IOException {
        startProxy();
        for (int i = 0; i < UploadRelay.MAX_SERVERS + 2; i++) {
            impostor(true, UnaryOperator.identity());
        }
        assertThat(new Sender().finish()).endsWith("done by proxy");
        assertThat(applied).containsExactly(new Applied("proxy", "anyone", "true", true));
        assertThat(meters.counter("evenkeel.upload.replays").count()).isEqualTo(UploadRelay.MAX_SERVERS);
    }

    @Test
    void addressesThatAreDeadOrHavePassedToOthersCostNoByte() throws IOException {
        startProxy();
        Server stranger = new Server("stranger");
        Server dead = new Server("dead").register();
        dead.stop();
        register(new UploadTarget("gone", stranger.listener.address().toString()));
        register(new UploadTarget("also-gone", proxy.toString()));
        assertThat(new Sender().finish()).endsWith("done by proxy");
        assertThat(applied).containsExactly(new Applied("proxy", "anyone", "true", true));
    }

    @ParameterizedTest
    @ValueSource(strings = {"unsigned", "shortened", "lengthened", "altered"})
    void aFalse379IsNeitherBelievedNorPassedOn(String lie) throws IOException {
        startProxy();
        ByteString x = ByteString.copyFromUtf8("x");
        impostor(!lie.equals("unsigned"), body -> switch (lie) {
            case "shortened" -> body.substring(1);
            case "lengthened" -> body.concat(x);
            case "altered" -> x.concat(body.substring(1));
            default -> body;
        });
        assertThat(new Sender().finish()).startsWith("HTTP/1.1 502").contains("safe to repeat");
        assertThat(applied).isEmpty();
    }

    @Test
    void anUploadWhoseSenderLeavesIsNeverApplied() throws IOException {
        startProxy();
        Server server = new Server("only").register();
        Sender sender = new Sender();
        server.awaitBytes(sender.send(1000));
        sender.socket.close();
        await(() -> server.meters.get("evenkeel.uploads.open").gauge().value() == 0);
        server.stop();
        assertThat(applied).isEmpty();
    }

    @Test
    void aServerThatDiesWithoutAWordGivesAnErrorAndNoPartialReplay() throws IOException {
        startProxy();
        Server server = new Server("only").register();
        Sender sender = new Sender();
        server.awaitBytes(sender.send(1000));
        new Server("other").register();
        server.cut.run();
        assertThat(sender.answer()).startsWith("HTTP/1.1 502").contains("was not applied");
        assertThat(applied).isEmpty();
    }

    @Test
    void aClientThatCallsAStoppingServerItselfIsNotAnswered379() throws IOException {
        startProxy();
        Server server = new Server("only");
        Sender sender = new Sender(SocketFactory.getDefault(), server.listener.address(), "");
        server.awaitBytes(sender.send(1000));
        server.uploads.close();
        assertThat(sender.finish()).endsWith("done by only");
    }

    @Test
    void overTlsTheServerLearnsWhoSentTheUpload(@TempDir Path folder) throws IOException {
        Certificates files = Certificates.create(folder, "127.0.0.1");
        Files.writeString(folder.resolve("token"), TOKEN);
        Path access = Files.writeString(folder.resolve("access.yaml"), ACCESS);
        startProxy(
                "--tls-cert=" + files.serverCertificate(),
                "--tls-key=" + files.serverKey(),
                "--tls-ca=" + files.ca(),
                "--tls-client-ca=" + files.ca(),
                "--access=" + access);
        new Server("only").register();
        SocketFactory alice = CommandLine.populateCommand(
                        new CredentialOptions(),
                        "--tls-cert=" + files.clientCertificate(),
                        "--tls-key=" + files.clientKey(),
                        "--tls-ca=" + files.ca())
                .load(new CredentialReloader(meters))
                .forHttps()
                .getSocketFactory();
        new Sender(alice, proxy, "").finish();
        new Sender(alice, proxy, "Authorization: Bearer " + TOKEN + "\r\n").finish();
        assertThat(applied)
                .containsExactly(
                        new Applied("only", "alice via proxy", "true", true),
                        new Applied("only", "pipeline", "true", true));
    }

    private static final String TOKEN = "a-token-of-the-pipeline";
    private static final String ACCESS = """
            callers:
              - {name: proxy, certificate: [server], rights: [operate]}
              - {name: alice, certificate: [client], rights: [operate]}
              - {name: pipeline, token_file: [token], rights: [operate]}
            """;

    private void startProxy(String... flags) {
        CredentialOptions own = new CredentialOptions();
        AccessOptions callers = new AccessOptions();
        new CommandLine(own).addMixin("gate", callers).parseArgs(flags);
        CredentialReloader reloader = new CredentialReloader(meters);
        credentials = own.load(reloader);
        accessControl = callers.load(credentials, reloader, meters);
        relay = new UploadRelay(credentials, threads, forSuccessor, meters);
        proxy = listen("proxy", relay).address();
    }

    private HttpListener listen(String name, BodyHandler bodyHandler) {
        Route route = Route.upload(PATH, Right.OPERATE, LIMIT, request -> {
            applied.add(new Applied(
                    name,
                    request.caller().name(),
                    request.query("dry_run").orElse(""),
                    request.body().equals(BODY)));
            mayApply.join();
            return ApiResponse.text(200, "done by " + name);
        });
        ListenAddress listenAddress = ListenAddress.of("--http", new HostPort("127.0.0.1", 0), accessControl, false);
        Sockets sockets = new Sockets(Map.of());
        owned.register(sockets::close);
        HttpListener listener = new HttpListener(
                sockets, listenAddress, accessControl, new Router(List.of(route)), bodyHandler, threads);
        owned.register(listener::close);
        return listener;
    }

    private synchronized void register(UploadTarget server) {
        registered.add(server);
        relay.use(List.copyOf(registered));
    }

    /** Registers something that reads a whole upload and answers 379 with what it makes of it. */
    private void impostor(boolean signs, UnaryOperator<ByteString> change) {
        String name = "impostor-" + registered.size();
        BodyHandler bodyHandler = call -> call.reader().read(call.request().receive(), body -> {
            ApiResponse answer = ApiResponse.of(UploadProtocol.PARTIAL_POST, "text/plain", change.apply(body));
            return signs ? answer.withHeader(UploadProtocol.SERVER, name) : answer;
        });
        register(new UploadTarget(name, listen(name, bodyHandler).address().toString()));
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }

    private static ByteString randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        return ByteString.copyFrom(bytes);
    }

    /** The product's server, with a count of the bytes that reach it. */
    private final class Server {
        final MeterRegistry meters = new SimpleMeterRegistry();
        final UploadServer uploads = new UploadServer(meters);
        final AtomicInteger received = new AtomicInteger();
        final HttpListener listener;
        volatile Runnable onBytes = () -> {};
        volatile Runnable cut = () -> {};

        Server(String name) {
            listener = listen(name, this::count);
        }

        Server register() {
            UploadReplayTest.this.register(uploads.at(listener.address()));
            return this;
        }

        void awaitBytes(int count) {
            await(() -> received.get() >= count);
        }

        CompletableFuture<Void> stopAt(int count, Server successor) {
            CompletableFuture<Void> reached = new CompletableFuture<>();
            onBytes = () -> {
                if (received.get() >= count) {
                    reached.complete(null);
                }
            };
            return reached.thenRunAsync(
                    () -> {
                        successor.register();
                        stop();
                    },
                    threads);
        }

        void stop() {
            uploads.close();
            listener.close();
        }

        /** The status line with which it meets a proxy's next upload. */
        String offer() throws IOException {
            String name = uploads.at(listener.address()).name();
            String headers = "Expect: 100-continue\r\n" + UploadProtocol.SERVER + ": " + name + "\r\n";
            try (Socket socket = new Sender(SocketFactory.getDefault(), listener.address(), headers).socket) {
                return new String(socket.getInputStream().readNBytes(13), ISO_8859_1);
            }
        }

        private Mono<ApiResponse> count(BodyHandler.PendingRequest call) {
            call.request()
                    .withConnection(connection ->
                            cut = () -> connection.channel().close().syncUninterruptibly());
            BodyHandler.BodyReader counting = (chunks, handler) -> call.reader()
                    .read(
                            chunks.doOnNext(chunk -> {
                                received.addAndGet(chunk.readableBytes());
                                onBytes.run();
                            }),
                            handler);
            return uploads.take(new BodyHandler.PendingRequest(
                    call.request(), call.response(), call.match(), call.caller(), call.memory(), counting));
        }
    }

    /** A client that sends {@link #BODY} as far as it is told to. */
    private final class Sender {
        final Socket socket;
        private int sent;

        Sender() throws IOException {
            this(SocketFactory.getDefault(), proxy, "");
        }

        Sender(SocketFactory sockets, HostPort server, String headers) throws IOException {
            socket = owned.register(sockets.createSocket(server.host(), server.port()));
            socket.setSoTimeout(60_000);
            String head = "POST " + PATH + "?dry_run=true HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                    + headers + "Content-Length: " + BODY.size() + "\r\n\r\n";
            socket.getOutputStream().write(head.getBytes(ISO_8859_1));
        }

        /** Returns how much has been sent in all. */
        int send(int count) throws IOException {
            BODY.substring(sent, sent + count).writeTo(socket.getOutputStream());
            sent += count;
            return sent;
        }

        String finish() throws IOException {
            send(BODY.size() - sent);
            return answer();
        }

        String answer() throws IOException {
            return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
        }
    }
}
