package io.evenkeel.lab.realservers;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** Two servers of each {@link Machine} behind Envoy, of which an agent reports the CPU. They are removed in a random order. */
final class ShrinkingFleet {
    private static final String SERVICE = "sized";

    /** What a load of 100% stands for, so that the whole fleet fits on a small host. */
    private static final double CORES = 0.1;

    private static final int ROUNDS_MEASURED = 12;

    /** The servers' loads at the end of a step, by the kernel's count, and the requests that failed in all of it. */
    record Step(DoubleSummaryStatistics loads, long failed) {}

    private final Duration interval;
    private final List<WebServer> servers = new ArrayList<>();
    private final Server serve;
    private final Envoy envoy;

    /** {@code counted} is whether Envoy sends load reports, which alone count requests. */
    ShrinkingFleet(Lab lab, Duration interval, boolean counted, Random random) throws IOException {
        this.interval = interval;
        serve = Server.start(lab, "serve");
        serve.configure(SERVICE, "interval: " + interval.toMillis() + "ms");
        for (Machine machine : Machine.values()) {
            servers.add(new WebServer(lab, machine));
            servers.add(new WebServer(lab, machine));
        }
        Collections.shuffle(servers, random);
        String endpoints = servers.stream()
                .map(server -> "{address: '%s', pid_file: '%s'}".formatted(server.address, server.pidFile))
                .collect(Collectors.joining(", ", "endpoints: [", "]"));
        Product.start(
                lab,
                List.of(
                        "agent",
                        "--reports=" + serve.reports(),
                        "--service=" + SERVICE,
                        "--endpoints=" + lab.newFile("endpoints.yaml", endpoints),
                        "--cores=" + CORES,
                        "--interval=" + interval.toMillis() + "ms"));
        envoy = Envoy.launch(
                        lab,
                        serve.xds(),
                        printed -> counted
                                ? printed
                                : Proxy.withoutLoadReports(printed).toString())
                .awaitReady();
        awaitRotation();
    }

    int size() {
        return servers.size();
    }

    JsonNode advice() {
        return Http.json(Http.body(Http.get(serve.http(), "/v1/capacity/" + SERVICE), 200));
    }

    /** No request is open between steps. On SIGTERM, Node might wait for Envoy's idle connections. */
    void cutTo(int size) {
        while (servers.size() > size) {
            servers.remove(size).kill();
        }
        awaitRotation();
    }

    Step play(int rate, int roundsToSettle) {
        try (Load load = new Load(envoy.address(), SERVICE, rate)) {
            Uninterruptibles.sleepUninterruptibly(interval.multipliedBy(roundsToSettle));
            servers.forEach(WebServer::takeCpu);
            long start = System.nanoTime();
            Uninterruptibles.sleepUninterruptibly(interval.multipliedBy(ROUNDS_MEASURED));
            double allowed = CORES * (double) (System.nanoTime() - start);
            return new Step(
                    servers.stream()
                            .mapToDouble(server -> (double) server.takeCpu().toNanos() / allowed)
                            .summaryStatistics(),
                    load.takeFailed());
        }
    }

    private void awaitRotation() {
        Lab.await("Envoy to have " + servers.size() + " servers")
                .until(() -> envoy.stat("cluster." + SERVICE + ".membership_healthy") == servers.size());
    }
}
