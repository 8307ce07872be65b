package io.evenkeel.lab.reports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Limits;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.transport.http.Json;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class ReportsIT {
    private static final int MANY = 10_000;
    private static final int ENDPOINTS = 20;
    private static final int FOUR_MIB = 4 << 20;
    private static final String LONG = "x".repeat(200);

    @Test
    void httpTakesOneReportAnArrayOrOnePerLine(Server serve) {
        String service = "reports-http";
        assertThat(post(serve, json(service, 0, 0.25), 202).path("accepted").asInt())
                .isEqualTo(1);
        awaitCpu(serve, service, 0, 0.25);

        String array = many(service, 0.5).stream().collect(Collectors.joining(",", "[", "]"));
        assertThat(array.length()).isGreaterThan(FOUR_MIB);
        assertThat(post(serve, array, 202).path("accepted").asInt()).isEqualTo(MANY);
        awaitCpu(serve, service, ENDPOINTS - 1, 0.5);

        assertThat(post(serve, String.join("\r\n", many(service, 0.75)), 202)
                        .path("accepted")
                        .asInt())
                .isEqualTo(MANY);
        awaitCpu(serve, service, ENDPOINTS - 1, 0.75);
        assertThat(serve.weights(service)).hasSize(ENDPOINTS);
    }

    @Test
    void overHttpABadReportIsNamedAndItsRequestChangesNothing(Server serve) throws IOException {
        String service = "reports-http-bad";
        String good = json(service, 1, 0.5);
        Map.of(
                        json(service, 2, -1), "reports[1].cpu",
                        json(service, 2, 0.5).replace("0.5", "NaN"), "reports[1].cpu",
                        json("a b", 2, 0.5), "reports[1].service",
                        good.replace("127.0.0.1", "web-7"), "reports[1].address",
                        good.replace(LONG, LONG + LONG), "reports[1].",
                        good.substring(0, 20), "body, line 2")
                .forEach((bad, field) -> {
                    JsonNode refusal = post(serve, good + "\n" + bad, 400);
                    assertThat(refusal.path("field").asText()).startsWith(field);
                    assertThat(refusal.path("expected").asText()).isNotEmpty();
                });
        assertThat(announce(serve, Limits.REPORT_REQUEST_BYTES + 1)).isEqualTo("HTTP/1.1 413");

        post(serve, json(service, 0, 0.5), 202);
        awaitCpu(serve, service, 0, 0.5);
        assertThat(serve.weights(service)).containsOnlyKeys(address(0));
    }

    @Test
    void grpcTakesBatchesOneByOneAndInAStream(Lab lab, Server serve) throws Exception {
        String service = "reports-grpc";
        var reporting = connect(lab, serve);
        ReportBatch.Builder large = ReportBatch.newBuilder();
        IntStream.range(0, MANY).forEach(i -> large.addReports(proto(service, i % ENDPOINTS, 0.25)));
        assertThat(large.build().getSerializedSize()).isGreaterThan(FOUR_MIB);
        assertThat(reporting.report(large.build()).getAccepted()).isEqualTo(MANY);
        awaitCpu(serve, service, ENDPOINTS - 1, 0.25);

        var stream = reporting.streamReports();
        for (ReportBatch batch : List.of(large.build(), batch(), batch(proto(service, 0, 0.75)))) {
            stream.write(batch);
            assertThat(stream.read().getAccepted()).isEqualTo(batch.getReportsCount());
        }
        stream.halfClose();
        assertThat(stream.read()).isNull();
        awaitCpu(serve, service, 0, 0.75);
    }

    @Test
    void overGrpcABadReportIsNamedAndItsBatchChangesNothing(Lab lab, Server serve) throws Exception {
        String service = "reports-grpc-bad";
        var reporting = connect(lab, serve);
        ReportBatch bad = batch(proto(service, 1, 0.5), proto(service, 2, Double.NaN));
        String refusal = "INVALID_ARGUMENT: reports[1].cpu: got \"NaN\"";
        assertThatThrownBy(() -> reporting.report(bad)).hasMessageStartingWith(refusal);
        var stream = reporting.streamReports();
        stream.write(bad);
        assertThatThrownBy(stream::read).hasMessageStartingWith(refusal);

        assertThat(reporting.report(batch(proto(service, 0, 0.5))).getAccepted())
                .isEqualTo(1);
        awaitCpu(serve, service, 0, 0.5);
        assertThat(serve.weights(service)).containsOnlyKeys(address(0));
    }

    private static JsonNode post(Server serve, String body, int status) {
        return Http.json(Http.body(Http.post(serve.http(), "/v1/reports", body), status));
    }

    /** Sends only the head of a request, and returns the start of the answer. */
    private static String announce(Server serve, int length) throws IOException {
        try (Socket socket = new Socket(serve.http().host(), serve.http().port())) {
            socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
            String head = "POST /v1/reports HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + length + "\r\n\r\n";
            socket.getOutputStream().write(head.getBytes(StandardCharsets.US_ASCII));
            return new String(socket.getInputStream().readNBytes(12), StandardCharsets.US_ASCII);
        }
    }

    private static LoadReportingGrpc.LoadReportingBlockingV2Stub connect(Lab lab, Server serve) {
        ManagedChannel channel = Grpc.newChannelBuilder(serve.reports().toString(), InsecureChannelCredentials.create())
                .build();
        lab.own(channel::shutdownNow);
        return LoadReportingGrpc.newBlockingV2Stub(channel).withDeadlineAfter(Lab.PATIENCE);
    }

    private static void awaitCpu(Server serve, String service, int endpoint, double cpu) {
        Lab.await("the report to reach its owner")
                .until(() -> serve.table(service).stream()
                        .flatMap(table -> table.path("endpoints").valueStream())
                        .anyMatch(row -> row.path("address").asText().equals(address(endpoint))
                                && row.path("cpu").asDouble() == cpu));
    }

    private static List<String> many(String service, double cpu) {
        return IntStream.range(0, MANY)
                .mapToObj(i -> json(service, i % ENDPOINTS, cpu))
                .toList();
    }

    private static String json(String service, int endpoint, double cpu) {
        return Json.MAPPER
                .createObjectNode()
                .put("service", service)
                .put("address", address(endpoint))
                .put("hostname", LONG)
                .put("zone", LONG)
                .put("cpu", cpu)
                .toString();
    }

    private static LoadReport proto(String service, int endpoint, double cpu) {
        return LoadReport.newBuilder()
                .setService(service)
                .setAddress(address(endpoint))
                .setHostname(LONG)
                .setZone(LONG)
                .setCpu(cpu)
                .build();
    }

    private static ReportBatch batch(LoadReport... reports) {
        return ReportBatch.newBuilder().addAllReports(List.of(reports)).build();
    }

    /** Nobody dials these. */
    private static String address(int endpoint) {
        return "127.0.0.1:" + (endpoint + 1);
    }
}
