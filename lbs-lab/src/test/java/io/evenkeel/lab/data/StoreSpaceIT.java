package io.evenkeel.lab.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.io.BaseEncoding;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class StoreSpaceIT {
    private static final String A = "127.0.0.1:1";
    private static final String B = "127.0.0.1:2";
    private static final String C = "127.0.0.1:3";

    @Test
    void inASharedEtcdThatRunsShortWeightsStopAndEndpointsGoOnAndStatusSaysWhy(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1, "--quota-backend-bytes=" + (8 << 20));
        lab.own(etcd::close);
        HostPort member = new HostPort("127.0.0.1", etcd.port(0));
        putAsAnotherUser(member, "");
        Server serve = Server.start(lab, "serve", "--store", etcd.address());
        serve.configure("cart", "{interval: 100ms, slow_start: 0s, expire_after: 10m}");
        Lab.await("weights to move")
                .until(() -> weightOfA(serve, 0.55) < serve.weights("cart").getOrDefault(B, 0));

        long revision = 0;
        for (int i = 0; i < 22; i++) {
            revision = putAsAnotherUser(member, "x".repeat(250_000));
        }

        Lab.await("status to say why").untilAsserted(() -> {
            weightOfA(serve, 0.45);
            assertThat(Http.body(Http.get(serve.http(), "/v1/status"), 200))
                    .contains("weights are frozen", "keys that are not this deployment's");
        });
        runRounds(serve, 0.45);
        String version = serve.table("cart").orElseThrow().path("version").asText();
        runRounds(serve, 0.55);
        assertThat(serve.table("cart").orElseThrow().path("version").asText())
                .isEqualTo(version)
                .isNotEmpty();

        serve.report(List.of(Map.of("service", "cart", "address", C)));
        Lab.await("a new endpoint").until(() -> serve.weights("cart").getOrDefault(C, 0) > 0);
        Http.body(Http.call("PUT", serve.http(), "/v1/services/cart/drains/" + C), 200);
        Lab.await("its drain").until(() -> serve.weights("cart").get(C) == 0);

        int frozen = weightOfA(serve, 0.55);
        Http.body(Http.post(member, "/v3/kv/compaction", "{\"revision\": " + revision + "}"), 200);
        Lab.await("weights to move again").until(() -> weightOfA(serve, 0.55) < frozen);
    }

    @Test
    void aFullDiskUnderTheEmbeddedStoreIsNamedAndCostsNothingThatWasStored(Lab lab) throws IOException {
        assumeTrue(
                lab.start("unshare", Map.of(), List.of("unshare", "-rm", "true"))
                                .awaitExit()
                        == 0,
                "a small disk needs a mount namespace");
        Path disk = Files.createDirectory(lab.newPath("disk"));
        Path launcher = lab.newFile(
                "on-a-small-disk", """
                #!/bin/sh
                exec unshare -rm sh -c 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"' '%s' '%s' "$@"
                """.formatted(disk, Path.of(System.getProperty("evenkeel.home"), "bin/evenkeel")));
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        Server serve = Server.launchFrom(lab, launcher, "serve", "--data", disk.toString())
                .awaitReady();
        serve.configure("cart", "endpoints: ['%s', '%s']".formatted(A, B));
        Lab.await("cart").until(() -> serve.weights("cart").size() == 2);
        Path filler = Path.of("/proc/" + serve.program().pid() + "/root" + disk, "filler");

        assertThatThrownBy(() -> Files.write(filler, new byte[5 << 20])).hasMessageContaining("No space");

        // The log's last block has room for a few more changes.
        AtomicInteger turns = new AtomicInteger();
        HttpResponse<String> refusal = Lab.await("a write to fail")
                .until(
                        () -> Http.call(
                                turns.getAndIncrement() % 2 == 0 ? "PUT" : "DELETE",
                                serve.http(),
                                "/v1/services/cart/drains/" + A),
                        answer -> answer.statusCode() == 503);
        assertThat(refusal.body()).contains("disk is full", disk.toString()).doesNotContain("quorum");
        Lab.await("status to name the disk")
                .until(() -> Http.get(serve.http(), "/v1/status").body().contains("disk is full"));

        Files.delete(filler);

        Lab.await("writes to resume")
                .until(() -> Http.call("DELETE", serve.http(), "/v1/services/cart/drains/" + A)
                                .statusCode()
                        == 200);
        assertThat(Http.body(Http.get(serve.http(), "/v1/config/cart"), 200)).contains(B);
    }

    private static void runRounds(Server serve, double cpuOfA) {
        double rounds = serve.metric("evenkeel_round_time_seconds_count");
        Lab.await("rounds")
                .until(() -> weightOfA(serve, cpuOfA) > 0
                        && serve.metric("evenkeel_round_time_seconds_count") > rounds + 15);
    }

    /** Reports first. */
    private static int weightOfA(Server serve, double cpu) {
        serve.report(List.of(
                Map.of("service", "cart", "address", A, "cpu", cpu, "rps", 1000),
                Map.of("service", "cart", "address", B, "cpu", 1 - cpu, "rps", 1000)));
        return serve.weights("cart").getOrDefault(A, 0);
    }

    private static long putAsAnotherUser(HostPort etcd, String value) {
        BaseEncoding base64 = BaseEncoding.base64();
        String put = "{\"key\": \"%s\", \"value\": \"%s\"}"
                .formatted(base64.encode("/theirs".getBytes(UTF_8)), base64.encode(value.getBytes(UTF_8)));
        return Http.json(Http.body(Http.post(etcd, "/v3/kv/put", put), 200))
                .at("/header/revision")
                .asLong();
    }
}
