package io.evenkeel.sources.dial;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import io.evenkeel.api.Address;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays the server, byte by byte. A bar stands for the end of a line. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EndpointClientTest implements BodyReader {
    @AutoClose
    private final EndpointClient client = new EndpointClient("test", 1, tls -> {});

    @AutoClose
    private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

    private final Address address = Address.of(server.getInetAddress(), server.getLocalPort());
    private final StringBuilder body = new StringBuilder();

    EndpointClientTest() throws IOException {}

    @Override
    public boolean begin(HttpResponse head) {
        return true;
    }

    @Override
    public void read(ByteBuf part) {
        body.append(part.toString(US_ASCII));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 200 OK|Content-Length: 4||page",
                "HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|p|3|age|0||",
                "HTTP/1.0 200 OK||page",
                "HTTP/1.1 100 Continue||HTTP/1.1 103 Early Hints|Link: </a>||HTTP/1.1 200 OK|Content-Length: 4||page"
            })
    void aBodyIsReadHoweverItsEndIsMarked(String answer) throws IOException {
        assertThat(exchange(answer, false).join().status().code()).isEqualTo(200);
        assertThat(body).hasToString("page");
    }

    @ParameterizedTest
    @CsvSource({
        "'', PrematureChannelClosureException",
        "HTTP/1.1 200 OK|Content-Length: 5||page, PrematureChannelClosureException",
        "HTTP/1.1 200 OK|Transfer-Encoding: chunked||4|page|, PrematureChannelClosureException",
        "HTTP/1.1 200 OK|Content-Encoding: gzip|Content-Length: 12||not gzip one, DecompressionException",
        "HTTP/1.1 200 OK|Large: LARGE||, TooLongHttpHeaderException",
        "SSH-2.0-OpenSSH|, IllegalArgumentException"
    })
    void anAnswerThatIsCutShortOrIsNotHttpFails(String answer, String failure) {
        assertThatThrownBy(() -> exchange(answer.replace("LARGE", "x".repeat(9000)), false)
                        .join())
                .extracting(thrown -> Throwables.getRootCause(thrown).getClass().getSimpleName())
                .isEqualTo(failure);
    }

    @Test
    void aServerThatSpeaksOnlyHttp1FailsARequestInHttp2() {
        assertThatThrownBy(() -> exchange("HTTP/1.1 400 Bad Request||", true).join())
                .hasCauseInstanceOf(Exception.class);
    }

    @Test
    void itHangsUpOnceItHasTheAnswerAndWhenItIsCancelled() throws IOException {
        for (boolean answered : List.of(true, false)) {
            CompletableFuture<HttpResponse> call = get("/a?b=c", false);
            try (Socket socket = server.accept()) {
                BufferedReader request = reader(socket);
                assertThat(head(request)).contains("GET /a?b=c HTTP/1.1", "host: " + address, "connection: close");

                if (answered) {
                    socket.getOutputStream().write("HTTP/1.1 204 No Content\r\n\r\n".getBytes(US_ASCII));
                } else {
                    call.cancel(false);
                }

                assertThat(request.read()).isEqualTo(-1);
            }
        }
    }

    @Test
    void aPathCannotAddToTheRequest() {
        assertThatThrownBy(get("/a HTTP/1.1\r\nHost: other", false)::join)
                .hasCauseInstanceOf(IllegalArgumentException.class);
    }

    private CompletableFuture<HttpResponse> exchange(String answer, boolean http2) throws IOException {
        CompletableFuture<HttpResponse> call = get("/", http2);
        try (Socket socket = server.accept()) {
            head(reader(socket));
            socket.getOutputStream().write(answer.replace("|", "\r\n").getBytes(US_ASCII));
        }
        return call;
    }

    private CompletableFuture<HttpResponse> get(String path, boolean http2) {
        return client.get(new Destination(address, Optional.empty(), http2), path, EmptyHttpHeaders.INSTANCE, this)
                .toFuture();
    }

    private static BufferedReader reader(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
    }

    private static List<String> head(BufferedReader request) {
        return request.lines().takeWhile(line -> !line.isEmpty()).toList();
    }
}
