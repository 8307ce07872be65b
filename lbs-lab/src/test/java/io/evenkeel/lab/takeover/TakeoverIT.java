package io.evenkeel.lab.takeover;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.Takeover;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(LabExtension.class)
class TakeoverIT {
    @Test
    void serveHandsOverItsSocketsItsStoreAndWhatItHasLearned(Lab lab, @TempDir Path folder) throws IOException {
        Path path = folder.resolve("s");
        Server first = serve(lab, path);
        first.configure("cart", "expire_after: 1h");
        Lab.await("cart's file")
                .until(() -> Http.get(first.http(), "/v1/config/cart").statusCode() == 200);
        first.report(List.of(Map.of("service", "cart", "address", "127.0.0.3:1", "cpu", 0.62)));
        Lab.await("cart").until(() -> first.table("cart").isPresent());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                .isEqualTo("rw-------");

        Server serve = first;
        for (int i = 0; i < 2; i++) {
            List<ReportLoad> loads = Loads.start(lab, serve);
            serve = serve.handOver();
            Loads.assertNothingLost(loads);
        }

        // No table holds a load figure, so this one has come through both checkpoints.
        assertThat(serve.table("cart").orElseThrow().at("/endpoints/0/cpu").asDouble())
                .isEqualTo(0.62);
        assertThat(first.program().log()).doesNotContain("ERROR", "Exception");
        serve.report(List.of(Map.of("service", "later", "address", "127.0.0.3:2")));
        Lab.await("a table in the inherited store")
                .until(() -> first.table("later").isPresent());
        serve.restart();
        assertThat(serve.weights("later")).containsOnlyKeys("127.0.0.3:2");
        assertThat(serve.program().stop()).isZero();
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void theOldProcessGoesOnWhateverBecomesOfItsSuccessor(Lab lab, @TempDir Path folder) throws IOException {
        Path path = folder.resolve("s");
        Server serve = serve(lab, path);
        List<ReportLoad> loads = Loads.start(lab, serve);

        try (FailingSuccessor newer = new FailingSuccessor(path)) {
            assertThat(newer.hello(99, "serve").getRefusal()).contains("version 1", "[99]");
        }
        Program otherRole = Server.launch(
                        lab, "proxy", "--store", "etcd://" + Ports.free(), "--takeover", path.toString())
                .program();
        assertThat(otherRole.awaitExit()).isEqualTo(1);
        assertThat(otherRole.log().lines())
                .singleElement()
                .asString()
                .contains("--takeover", "`serve`", "a path of its own");
        try (FailingSuccessor dying = new FailingSuccessor(path);
                FailingSuccessor rival = new FailingSuccessor(path)) {
            Takeover.Offer offer = dying.hello(1, "serve").getOffer();
            assertThat(rival.hello(1, "serve").getRefusal()).contains("is taking over");
            assertThat(dying.takeServices(offer)).contains(Transport.UDP.service());
        }

        Loads.assertNothingLost(loads);
        serve.program().requireAlive();
    }

    @Test
    void withoutEpollAllElseWorksAndTheFlagSaysWhy(Lab lab, @TempDir Path folder) {
        String noEpoll = "-Dio.netty.transport.noNative=true";
        Program refused = Product.start(
                lab, List.of("serve", "--takeover", folder.resolve("s").toString()), noEpoll);
        Server serve = Server.launch(
                        lab, List.of(noEpoll), "serve", "--udp", Ports.free().toString())
                .awaitReady();
        Loads.configure(serve);

        Loads.assertNothingLost(Loads.start(lab, serve));
        assertThat(serve.program().stop()).isZero();
        assertThat(refused.awaitExit()).isEqualTo(1);
        assertThat(refused.log().lines()).singleElement().asString().contains("--takeover", "epoll");
    }

    @Test
    void datagramsStayOnLoopbackUnlessInsecure(Lab lab) {
        Product.Outcome outcome = Product.run(lab, "serve", "--udp", "0.0.0.0:0");

        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.err().lines()).singleElement().asString().contains("--udp 0.0.0.0:0", "--insecure");
    }

    private static Server serve(Lab lab, Path path) {
        Server serve = Server.start(
                lab,
                "serve",
                "--takeover",
                path.toString(),
                "--udp",
                Ports.free().toString(),
                "--drain",
                "1s");
        Loads.configure(serve);
        return serve;
    }
}
