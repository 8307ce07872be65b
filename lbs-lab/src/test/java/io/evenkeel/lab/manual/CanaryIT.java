package io.evenkeel.lab.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The manual's page on canaries. Labels come from reports, and the only figures are the clients' own. */
@ExtendWith(LabExtension.class)
class CanaryIT {
    private static final String SERVICE = "canary";
    private static final String QUICK = "interval: 250ms\nslow_start: 0s\nexpire_after: 1h\n";
    private static final int CALLS = 1000;

    @Test
    void aReleaseGoesAsWrittenAndAFailingOneIsCut(Lab lab, Server serve) {
        List<String> steps = Lists.transform(
                Reader.page("configure/canaries.md")
                        .section("a-release-from-0-to-100-and-back")
                        .blocks("yaml"),
                FencedCodeBlock::getLiteral);
        List<Backend> old = Backend.fleet(lab, Backend.Protocol.GRPC, 3);
        List<Backend> fresh = Backend.fleet(lab, Backend.Protocol.GRPC, 2);
        serve.configure(SERVICE, QUICK + steps.get(0));
        announce(serve, old, "v1");
        Lab.await("the split")
                .until(() ->
                        Http.get(serve.http(), "/v1/status/" + SERVICE).body().contains("wanted_share"));
        Client envoy = ClientKind.ENVOY.start(lab, serve.xds());
        Client java = ClientKind.JAVA.start(lab, serve.xds());
        List<Client> clients = List.of(envoy, java);
        clients.forEach(client -> client.awaitReaching(SERVICE, old));
        Traffic steady = Traffic.start(lab, java, SERVICE, Duration.ofMillis(20));

        announce(serve, fresh, "v2");
        java.awaitReaching(SERVICE + "~version=v2", fresh);
        assertThat(share(steady.tally(), fresh)).isZero();

        List<Integer> percents = List.of(0, 5, 50, 100, 0);
        assertThat(steps).hasSameSizeAs(percents);
        for (int step = 1; step < steps.size(); step++) {
            serve.configure(SERVICE, QUICK + steps.get(step));
            double part = percents.get(step) / 100.0;
            // Envoy takes turns, and gRPC picks at random.
            awaitShare(() -> envoy.send(SERVICE, CALLS), fresh, 100 * part, 0.3);
            awaitShare(
                    () -> java.send(SERVICE, CALLS),
                    fresh,
                    100 * part,
                    1e-6 + 300 * Math.sqrt(part * (1 - part) / CALLS));
        }
        assertThat(steady.stop().failures()).isEmpty();

        // Least request alone would leave the slow side next to nothing.
        fresh.forEach(backend -> backend.setDelay(Duration.ofMillis(20)));
        serve.configure(
                SERVICE, QUICK + "picker: p2c\ncluster: {outlier_detection: {enabled: false}}\n" + steps.get(2));
        awaitShare(() -> inParallel(envoy), fresh, 50, 1);

        fresh.forEach(backend -> backend.setDelay(Duration.ZERO));
        fresh.forEach(backend -> backend.setFailing(true));
        try (Traffic calls = Traffic.start(lab, envoy, SERVICE, Duration.ofMillis(2))) {
            Lab.await("the cut")
                    .pollInterval(Duration.ofMillis(500))
                    .untilAsserted(() -> assertThat(Product.runHere("status", SERVICE, "--http=" + serve.http())
                                    .out())
                            .containsPattern("version=v2 +cut +2 +50.0% +1.0%")
                            .contains("The side version=v2 was cut back", "It gets 1% of the traffic in place of 50%"));
        }
        fresh.forEach(backend -> backend.setFailing(false));
        awaitShare(() -> envoy.send(SERVICE, CALLS), fresh, 1, 0.3);
    }

    private static void announce(Server serve, List<Backend> backends, String version) {
        serve.report(Lists.transform(
                backends,
                backend -> Map.of(
                        "service", SERVICE, "address", backend.address(), "labels", Map.of("version", version))));
    }

    private static Tally inParallel(Client client) {
        Tally all = new Tally();
        Stream.generate(() ->
                        CompletableFuture.supplyAsync(() -> client.send(SERVICE, 50), task -> new Thread(task).start()))
                .limit(8)
                .toList()
                .forEach(sent -> all.add(sent.join()));
        return all;
    }

    private static void awaitShare(Supplier<Tally> calls, List<Backend> side, double percent, double points) {
        Tally all = new Tally();
        Lab.await("the canary to get " + percent + "%")
                .pollInterval(Duration.ofMillis(300))
                .untilAsserted(() -> {
                    Tally latest = calls.get();
                    all.add(latest);
                    assertThat(share(latest, side)).isCloseTo(percent, within(points));
                });
        assertThat(all.failures()).isEmpty();
    }

    private static double share(Tally tally, List<Backend> side) {
        return 100.0 * side.stream().mapToInt(tally::served).sum() / Math.max(1, tally.served());
    }
}
