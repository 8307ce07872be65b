package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.http.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** quic-go's HTTP/3 client, in a process of its own. Safe for several threads. */
public final class Http3Client {
    private final Program program;
    private final AtomicInteger ids = new AtomicInteger();
    private final Map<Integer, CompletableFuture<Answer>> waiting = new ConcurrentHashMap<>();

    public Http3Client(Lab lab) {
        program = lab.converse("quic-go", Map.of(), List.of(Peer.QUIC_GO.program()));
        Thread reader =
                new Thread(() -> program.process().inputReader(UTF_8).lines().forEach(this::hear), "quic-go");
        reader.setDaemon(true);
        reader.start();
    }

    /**
     * What became of a request.
     *
     * @param status 0 if the request failed
     * @param connections how many its caller has dialled so far
     * @param resumed whether the last of those resumed a TLS session
     */
    public record Answer(
            int status,
            JsonNode headers,
            String body,
            String error,
            int connections,
            boolean resumed,
            boolean used0Rtt) {
        /** The body, which must have come with this status. */
        @CanIgnoreReturnValue
        public String require(int expected) {
            if (status != expected) {
                throw new IllegalStateException("expected " + expected + ": " + this);
            }
            return body;
        }
    }

    /** A new caller, which has one connection at a time. {@code authority} signs the server's certificate. */
    public Caller caller(HostPort server, Path authority) {
        return new Caller(
                server,
                Map.of("name", "caller-" + ids.incrementAndGet(), "ca", authority.toString(), "idleMillis", 60_000));
    }

    private void hear(String line) {
        JsonNode said = Http.json(line);
        Answer answer = new Answer(
                said.path("status").asInt(),
                said.path("headers"),
                said.path("body").asText(),
                said.path("error").asText(),
                said.path("connections").asInt(),
                said.path("resumed").asBoolean(),
                said.path("used0Rtt").asBoolean());
        waiting.computeIfPresent(said.path("id").asInt(), (id, request) -> {
            request.complete(answer);
            return null;
        });
    }

    private synchronized void tell(Map<String, ?> command) {
        program.tell(Json.write(command).replace('\n', ' '));
    }

    public final class Caller {
        private final HostPort server;
        private final Map<String, Object> settings;

        private Caller(HostPort server, Map<String, Object> settings) {
            this.server = server;
            this.settings = settings;
        }

        /** The files are read again for each handshake. */
        public Caller showing(Path certificate, Path key) {
            return with(Map.of("cert", certificate.toString(), "key", key.toString()));
        }

        /** It gives a connection up when it has heard nothing on it for this long. */
        public Caller patientFor(Duration silence) {
            return with(Map.of("idleMillis", silence.toMillis()));
        }

        public Answer get(String path) {
            return send("GET", path, Map.of(), "");
        }

        public Answer post(String path, String json) {
            return send("POST", path, Map.of("Content-Type", "application/json"), json);
        }

        public Answer send(String method, String path, Map<String, String> headers, String body) {
            return new Request(this, method, path, headers, body, false).answer();
        }

        /** Sends the head of a {@code POST} and the start of its body. */
        public Request begin(String path, Map<String, String> headers, String start) {
            return new Request(this, "POST", path, headers, start, true);
        }

        private Caller with(Map<String, Object> more) {
            Map<String, Object> all = new HashMap<>(settings);
            all.putAll(more);
            return new Caller(server, all);
        }
    }

    public final class Request {
        private final int id = ids.incrementAndGet();
        private final CompletableFuture<Answer> answer = new CompletableFuture<>();

        private Request(
                Caller caller, String method, String path, Map<String, String> headers, String body, boolean more) {
            waiting.put(id, answer);
            String url = "https://" + caller.server + path;
            tell(Map.of(
                    "id",
                    id,
                    "caller",
                    caller.settings,
                    "method",
                    method,
                    "url",
                    url,
                    "headers",
                    headers,
                    "body",
                    body,
                    "more",
                    more));
        }

        public void add(String part) {
            tell(Map.of("id", id, "body", part, "more", true));
        }

        /** Ends the body, and does not wait for the answer. */
        public void end(String rest) {
            tell(Map.of("id", id, "body", rest));
        }

        public Answer finish(String rest) {
            end(rest);
            return answer();
        }

        public void cancel() {
            tell(Map.of("id", id, "cancel", true));
        }

        public Answer answer() {
            return answer.orTimeout(Lab.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
        }
    }
}
