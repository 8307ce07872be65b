package io.evenkeel.lab.realservers;

import static io.evenkeel.lab.performance.Experiment.header;
import static io.evenkeel.lab.performance.Experiment.row;
import static java.util.stream.Collectors.joining;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * One of five backends fails at once or hangs, for two minutes, and then heals. None reports anything. Clients' own ejection is
 * off, since it would hide the difference, and does not act on every kind of error. It takes four minutes.
 */
public final class SickEndpointBenchmark {
    private static final int BACKENDS = 5;
    private static final int RATE = 50;
    private static final int SICK_ROUNDS = 24;
    private static final int HEALING_ROUNDS = 24;
    private static final Map<String, String> POLICIES = new TreeMap<>(Map.of(
            "least request", "strategy: round_robin\npicker: p2c", "Evenkeel", "", "Evenkeel with p2c", "picker: p2c"));

    private final Lab lab;
    private final Server serve;
    private final List<SickService> services = new ArrayList<>();

    private static final class SickService {
        final String name;
        final String label;
        final boolean hangs;
        final Backend sick;
        LongSupplier takeFailed = () -> 0;
        final long[] failedByMinute = new long[2];
        int roundsToFall;
        int roundsToReturn;

        SickService(String name, String label, boolean hangs, Backend sick) {
            this.name = name;
            this.label = label;
            this.hangs = hangs;
            this.sick = sick;
        }
    }

    private SickEndpointBenchmark(Lab lab) {
        this.lab = lab;
        serve = Server.start(lab, "serve");
    }

    public static void main(String[] args) throws IOException {
        try (Lab lab = Experiment.newLab()) {
            new SickEndpointBenchmark(lab).run();
        }
    }

    private void run() {
        Envoy envoy = Envoy.start(lab, serve.xds());
        for (boolean hangs : List.of(false, true)) {
            POLICIES.forEach((policy, settings) -> {
                SickService service = list("Envoy, " + policy, hangs, Backend.Protocol.HTTP1, settings);
                service.takeFailed = lab.own(new Load(envoy.address(), service.name, RATE))::takeFailed;
            });
            for (ClientKind kind : List.of(ClientKind.JAVA, ClientKind.GO, ClientKind.PYTHON)) {
                callInTurn(list("gRPC, " + kind, hangs, Backend.Protocol.GRPC, ""), kind.start(lab, serve.xds()));
            }
        }
        awaitRounds(3);
        for (SickService service : services) {
            var unused = service.takeFailed.getAsLong();
            if (service.hangs) {
                service.sick.stall();
            } else {
                service.sick.setFailing(true);
            }
        }
        for (int round = 1; round <= SICK_ROUNDS; round++) {
            awaitRounds(1);
            for (SickService service : services) {
                service.failedByMinute[2 * (round - 1) / SICK_ROUNDS] += service.takeFailed.getAsLong();
                service.roundsToFall = share(service) < 0.1 ? first(service.roundsToFall, round) : 0;
            }
        }
        services.forEach(service -> service.sick.setFailing(false));
        services.forEach(service -> service.sick.resume());
        for (int round = 1; round <= HEALING_ROUNDS; round++) {
            awaitRounds(1);
            for (SickService service : services) {
                service.roundsToReturn = share(service) > 0.9 ? first(service.roundsToReturn, round) : 0;
            }
        }
        header(
                "one of five",
                "client",
                "rounds until under a tenth",
                "failed, first minute",
                "second minute",
                "rounds until back");
        services.forEach(service -> row(
                service.hangs ? "hangs" : "fails",
                service.label,
                service.roundsToFall == 0 ? "never" : service.roundsToFall,
                service.failedByMinute[0],
                service.failedByMinute[1],
                service.roundsToReturn == 0 ? "never" : service.roundsToReturn));
    }

    private SickService list(String label, boolean hangs, Backend.Protocol protocol, String settings) {
        List<Backend> backends = Backend.fleet(lab, protocol, BACKENDS);
        SickService service = new SickService("service-" + services.size(), label, hangs, backends.get(0));
        serve.configure(
                service.name,
                settings + "\ncluster: {outlier_detection: {enabled: false}}\nendpoints: "
                        + backends.stream().map(Backend::address).collect(joining("', '", "['", "']")));
        Lab.await(label + " to be published")
                .until(() -> !serve.weights(service.name).isEmpty());
        services.add(service);
        return service;
    }

    /** The gRPC peers make one call at a time. */
    private void callInTurn(SickService service, Client client) {
        AtomicLong failed = new AtomicLong();
        service.takeFailed = () -> failed.getAndSet(0);
        lab.own(new Repeater(service.label, Duration.ofSeconds(1).dividedBy(RATE), () -> {
            if (client.call(service.name, Load.TIMEOUT.dividedBy(4)) instanceof Client.Answer.Failed) {
                failed.incrementAndGet();
            }
        }));
    }

    private double share(SickService service) {
        return serve.weights(service.name).getOrDefault(service.sick.address(), 0) / 1e4;
    }

    private static int first(int earlier, int round) {
        return earlier > 0 ? earlier : round;
    }

    private static void awaitRounds(int rounds) {
        Uninterruptibles.sleepUninterruptibly(ServiceConfig.DEFAULT_INTERVAL.multipliedBy(rounds));
    }
}
