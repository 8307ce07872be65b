package io.evenkeel.lab.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Limits;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What guards a server that asks for no credentials. */
@ExtendWith(LabExtension.class)
class OpenServerIT {
    @ParameterizedTest
    @ValueSource(strings = {"--xds", "--reports", "--http"})
    void listeningBeyondLoopbackIsRefused(String flag, Lab lab, Server running) {
        Program serve =
                Server.launch(lab, "serve", flag, wildcardInUse(running)).program();

        assertThat(serve.awaitExit()).isEqualTo(1);
        assertThat(serve.log()).hasLineCount(1).contains(flag, "--access", "--insecure");
    }

    @Test
    void insecureLetsItGoOnToBind(Lab lab, Server running) {
        Program serve = Server.launch(lab, "serve", "--xds", wildcardInUse(running), "--insecure")
                .program();

        assertThat(serve.awaitExit()).isEqualTo(1);
        assertThat(serve.log()).contains("--xds", "is in use");
    }

    /** It cannot be bound, so that no test opens the machine to others, even if the guard fails. */
    private static String wildcardInUse(Server running) {
        return "0.0.0.0:" + running.http().port();
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:PORT, http://127.0.0.1:PORT, 202",
        "localhost:PORT, http://localhost:PORT, 202",
        "127.0.0.1:PORT, https://example.test, 403",
        "127.0.0.1:PORT, http://127.0.0.1:1, 403",
        "127.0.0.1:PORT, null, 403",
        // A page whose own name has been pointed at this machine.
        "example.test:PORT, http://example.test:PORT, 403"
    })
    void onlyTheServersOwnPageMayPost(String host, String origin, int status, Server server) throws IOException {
        String report = report("posted-by-a-page", "127.0.0.1:1");
        String headers = "Host: %s\r\nOrigin: %s\r\nContent-Type: text/plain\r\nContent-Length: %d"
                .formatted(host, origin, report.length())
                .replace("PORT", Integer.toString(server.http().port()));

        assertThat(postByHand(server, headers, report)).contains(" " + status + " ");
    }

    @Test
    void aBodyPastTheLimitIsRefusedBeforeItIsSent(Server server) throws IOException {
        assertThat(postByHand(server, "Host: localhost\r\nContent-Length: " + (Limits.REPORT_REQUEST_BYTES + 1), ""))
                .contains(" 413 ");
    }

    @Test
    void soIsAGrpcMessage(Lab lab, Server server) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        server.reports().host(), server.reports().port())
                .usePlaintext()
                .build();
        lab.own(channel::shutdownNow);
        ReportBatch huge = ReportBatch.newBuilder()
                .addReports(LoadReport.newBuilder().setHostname("x".repeat(Limits.REPORT_REQUEST_BYTES)))
                .build();

        assertThat(new Visitor.Call<>(channel, LoadReportingGrpc.getReportMethod()).once(huge))
                .isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    }

    @Test
    void aServiceTooManyIsRefusedWithItsRequest(Server server) {
        assertThat(Http.body(post(server, Limits.SERVICES + 1, i -> report("crowd-" + i, "127.0.0.1:1")), 429))
                .contains("limit of " + Limits.SERVICES)
                .doesNotContain("were taken");
        assertThat(server.table("crowd-0")).isEmpty();
    }

    @Test
    void soIsAnEndpoint(Server server) {
        server.report(List.of(Map.of("service", "overfull", "address", "127.0.0.1:1")));
        Lab.await("the service").until(() -> server.table("overfull").isPresent());

        assertThat(Http.body(
                        post(server, Limits.ENDPOINTS_PER_SERVICE, i -> report("overfull", "127.0.0.1:" + (i + 2))),
                        429))
                .contains("limit of " + Limits.ENDPOINTS_PER_SERVICE)
                .doesNotContain("were taken");
        assertThat(server.weights("overfull")).hasSize(1);
    }

    @Test
    void soIsAReport(Server server) {
        HttpResponse<String> refusal =
                post(server, Limits.REPORTS_PER_REQUEST + 1, i -> report("chatty", "127.0.0.1:1"));

        assertThat(refusal.statusCode()).isBetween(400, 499);
        assertThat(refusal.body()).contains(Integer.toString(Limits.REPORTS_PER_REQUEST));
    }

    private static String report(String service, String address) {
        return "{\"service\":\"" + service + "\",\"address\":\"" + address + "\"}";
    }

    private static HttpResponse<String> post(Server server, int count, IntFunction<String> report) {
        return Http.post(
                server.http(),
                "/v1/reports",
                IntStream.range(0, count).mapToObj(report).collect(Collectors.joining("\n")));
    }

    /** Java's client lets nobody choose the Host or the length. Returns the status line. */
    private static String postByHand(Server server, String headers, String body) throws IOException {
        try (Socket socket = new Socket(server.http().host(), server.http().port())) {
            socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
            socket.getOutputStream()
                    .write(("POST /v1/reports HTTP/1.1\r\n" + headers + "\r\n\r\n" + body).getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }
}
