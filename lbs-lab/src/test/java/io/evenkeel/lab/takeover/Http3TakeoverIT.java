package io.evenkeel.lab.takeover;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Http3Client;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** One story, since each process takes seconds to start. The release benchmark has ten takeovers in a row. */
@ExtendWith(LabExtension.class)
class Http3TakeoverIT {
    private static final String FORWARDED = "evenkeel_http3_packets_total{outcome=\"forwarded\"}";
    private static final String DROPPED = "evenkeel_http3_packets_total{outcome=\"dropped\"}";

    @Test
    void connectionsOutliveTakeoversBecauseTheirPacketsAreForwarded(Lab lab) throws IOException {
        Http3Serve serve = new Http3Serve(lab, Lab.PATIENCE.multipliedBy(2));
        Program first = serve.start(Http3Serve.PATIENT_WITH_BODIES);
        ReportLoad load = lab.own(new ReportLoad(serve.observer(), Transport.HTTP, 5_000));
        load.start(new Http3Senders(serve, Lab.PATIENCE), Http3Senders.CONNECTIONS, Http3Senders.PAUSE);
        Lab.await("every connection").until(() -> load.sent() >= Http3Senders.CONNECTIONS);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(serve.forwardingFolder())))
                .isEqualTo("rwx------");

        // A successor dies while it holds the socket.
        Program doomed = serve.startWithoutStore();
        Lab.await("its link").until(() -> forwardingSockets(serve).size() == 2);
        doomed.kill();
        Lab.await("the first to go on").until(() -> first.log().contains("takeover was abandoned"));

        // Two takeovers, with each old process held by an upload until both are over.
        Upload toFirst = new Upload(serve.newCaller());
        Program second = serve.start(Http3Serve.PATIENT_WITH_BODIES);
        Upload toSecond = new Upload(serve.newCaller());
        Program third = serve.start(Http3Serve.PATIENT_WITH_BODIES);
        first.requireAlive();
        toFirst.finish("127.0.0.3:1").require(202);
        toSecond.finish("127.0.0.3:2").require(202);

        assertThat(first.awaitExit()).isZero();
        assertThat(second.awaitExit()).isZero();
        Loads.assertNothingLost(List.of(load));
        ReportLoad.Observer observer = serve.observer();
        Lab.await("both uploads")
                .untilAsserted(() -> assertThat(observer.table().apply("held").stream()
                                .flatMap(table -> table.findValues("address").stream())
                                .map(JsonNode::asText))
                        .containsExactlyInAnyOrder("127.0.0.3:1", "127.0.0.3:2"));
        assertThat(serve.metric(FORWARDED)).isPositive();
        assertThat(forwardingSockets(serve)).hasSize(1);
        assertThat(first.log() + second.log() + third.log()).doesNotContain("ERROR", "Exception");

        // Without forwarding, such an upload fails.
        Upload hasty = new Upload(serve.newCaller().patientFor(Duration.ofSeconds(5)));
        Upload patient = new Upload(serve.newCaller());
        Program fourth = serve.start(Http3Serve.NO_FORWARDING);
        Lab.await("the third to stop reading").until(() -> third.log().contains("has taken over"));
        hasty.keepSendingUntil(() -> serve.metric(DROPPED) > 0);
        assertThat(hasty.finish("127.0.0.3:3").error()).contains("no recent network activity");

        // The old process reads the socket again when its successor has died.
        fourth.kill();
        patient.finish("127.0.0.3:4").require(202);
    }

    private static List<Path> forwardingSockets(Http3Serve serve) throws IOException {
        try (Stream<Path> files = Files.list(serve.forwardingFolder())) {
            return files.toList();
        }
    }

    /** A report whose body stays unfinished, on a connection to the process that is in charge now. */
    private static final class Upload {
        private final Http3Client.Request request;

        Upload(Http3Client.Caller caller) {
            caller.get("/healthz").require(200);
            request =
                    caller.begin("/v1/reports", Map.of("Content-Type", "application/json"), "{\"service\": \"held\", ");
        }

        void keepSendingUntil(Callable<Boolean> condition) {
            Lab.await("a dropped packet").until(() -> {
                request.add(" ");
                return condition.call();
            });
        }

        Http3Client.Answer finish(String address) {
            return request.finish("\"address\": \"" + address + "\"}");
        }
    }
}
