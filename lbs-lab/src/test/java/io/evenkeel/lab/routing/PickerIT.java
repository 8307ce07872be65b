package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code picker: p2c}. */
@ExtendWith(LabExtension.class)
class PickerIT {
    private static final int CALLS = 400;

    /**
     * Of four endpoints, weights alone would send 100 calls to the one that stalls. Two choices send it those for which
     * it is drawn twice, 25 on average. The limit is over four deviations from the one and seven from the other.
     */
    @ParameterizedTest
    @CsvSource({"ENVOY, static", "ENVOY, round_robin", "JAVA, round_robin", "LIBRARY, static", "LIBRARY, round_robin"})
    void anEndpointThatStallsIsAvoided(ClientKind kind, String strategy, Lab lab, Server serve) throws Exception {
        List<Backend> backends = Backend.fleet(lab, GRPC, 4);
        String service = publish(serve, "stalling-" + kind + "-" + strategy, strategy, backends);
        Client client = kind.start(lab, serve.xds());
        client.awaitReaching(service, backends);
        Backend stalled = backends.get(1);
        long before = stalled.calls();
        ExecutorService callers = Executors.newCachedThreadPool();
        lab.own(callers::shutdownNow);

        stalled.stall();
        List<CompletableFuture<Answer>> answers = new ArrayList<>();
        for (int i = 0; i < CALLS; i++) {
            long stuck = stalled.calls();
            var answer = CompletableFuture.supplyAsync(() -> client.call(service, Lab.PATIENCE), callers);
            answers.add(answer);
            Lab.await("an answer or a stall")
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> answer.isDone() || stalled.calls() > stuck);
        }
        stalled.resume();

        assertThat(stalled.calls() - before).isBetween(1L, 60L);
        assertThat(answers).map(CompletableFuture::join).hasOnlyElementsOfType(Answer.Served.class);
    }

    @ParameterizedTest
    @EnumSource
    void withNothingInFlightEveryClientFollowsTheWeightsOrSharesEqually(ClientKind kind, Lab lab, Server serve) {
        FixedService weighted = FixedService.of(lab, serve, GRPC, 2);
        weighted.publish("picker: p2c", 1, 4);
        String level = publish(serve, "level-" + kind, "round_robin", weighted.backends());
        Client client = kind.start(lab, serve.xds());

        weighted.awaitShares(client, 1, 4);
        new FixedService(serve, level, weighted.backends()).awaitShares(client, 1, 1);
    }

    @Test
    void theLibraryAvoidsAnEndpointThatFailsFastAndReturnsToIt(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish("picker: p2c\ncluster: {outlier_detection: {enabled: false}}", 1, 1);
        Client client = ClientKind.LIBRARY.start(lab, serve.xds());
        client.awaitReaching(service.name(), service.backends());
        Backend failing = service.backends().get(0);

        failing.setFailing(true);
        assertThat(Stream.generate(() -> client.call(service.name()))
                        .limit(1_000)
                        .filter(Answer.Failed.class::isInstance))
                .hasSizeBetween(5, 120);

        failing.setFailing(false);
        service.awaitShares(client, 1, 1);
    }

    private static String publish(Server serve, String service, String strategy, List<Backend> backends) {
        StringBuilder file = new StringBuilder("picker: p2c\nstrategy: " + strategy + "\nendpoints:\n");
        for (int i = 0; i < backends.size(); i++) {
            // Envoy picks in another way when weights differ at all.
            String weight = strategy.equals("static") ? ", weight: " + (100 + i) : "";
            file.append("  - {address: '%s'%s}\n".formatted(backends.get(i).address(), weight));
        }
        serve.configure(service, file.toString());
        Lab.await(service + " to be published")
                .until(() -> serve.weights(service).size() == backends.size());
        return service;
    }
}
