package io.evenkeel.lab.realservers;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.CapacitySettings;
import io.evenkeel.api.Durations;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Takes the advice of {@code capacity} on real servers, and judges it by the kernel's count of their CPU time. */
@Command(
        name = "bench right-size",
        description = {
            "Cuts a fleet of Gunicorn and Node servers to the number that `capacity` advises, and then further, at its peak.",
            "It takes about 200 rounds and one core, and needs gunicorn and node on the PATH.",
            "Exits 1 if the advised fleet, less the endpoint that it may lose, is over the target or fails a request."
        },
        exitCodeOnExecutionException = RealServersBenchmark.RUN_FAILED,
        mixinStandardHelpOptions = true,
        showDefaultValues = true)
public final class RightSizeBenchmark implements Callable<Integer> {
    private static final String SERVICE = "sized";
    private static final double TARGET = CapacitySettings.DEFAULTS.target();
    private static final int SERVERS_OF_EACH = 2;

    /** What a load of 100% stands for, so that the whole fleet fits on a small host. */
    private static final double CORES = 0.1;

    private static final int ROUNDS_TO_LEVEL = 35;
    private static final int ROUNDS_TO_SETTLE = 10;
    private static final int ROUNDS_MEASURED = 12;

    @Option(names = "--interval", paramLabel = "DURATION", description = "Of the service and the agent.")
    private Duration interval = Duration.ofSeconds(5);

    @Option(names = "--peak", description = "Requests a second. The trough has two fifths of them.")
    private int peak = 70;

    @Option(names = "--seed", description = "Decides the order in which servers go.")
    private long seed = 1;

    @Option(names = "--cpu-alone", description = "Envoy sends no load reports, so nothing counts requests.")
    private boolean cpuAlone;

    private final List<WebServer> servers = new ArrayList<>();
    private Envoy envoy;

    public static void main(String[] args) {
        System.exit(new CommandLine(new RightSizeBenchmark())
                .registerConverter(Duration.class, text -> Durations.parse("a duration", text))
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (peak < 10 || peak > Load.MOST_RATE) {
            System.err.println("bench right-size: got --peak " + peak + ", expected 10 to " + Load.MOST_RATE);
            return CommandLine.ExitCode.USAGE;
        }
        try (Lab lab = Experiment.newLab()) {
            Server serve = start(lab);
            Experiment.header("demand", "servers", "mean", "busiest", "failed requests");
            play("peak", peak, ROUNDS_TO_LEVEL);
            play("trough", peak * 2 / 5, ROUNDS_TO_SETTLE);
            play("peak", peak, ROUNDS_TO_SETTLE);
            JsonNode advice = Http.json(Http.body(Http.get(serve.http(), "/v1/capacity/" + SERVICE), 200));
            System.err.println(advice);
            int needed = advice.path("endpoints_needed").asInt();
            if (needed < 2 || needed > servers.size()) {
                System.err.println("bench right-size: it advises no cut; if it is short, lower --peak");
                return 1;
            }
            Collections.shuffle(servers, new Random(seed));
            boolean held = cut("peak, as advised", needed) & cut("peak, one lost", needed - 1);
            // How much lower the advice could have been.
            for (boolean room = held; room && servers.size() > 1; ) {
                room = cut("peak", servers.size() - 1);
            }
            return held ? 0 : 1;
        }
    }

    private Server start(Lab lab) throws IOException {
        Server serve = Server.start(lab, "serve");
        String every = interval.toMillis() + "ms";
        serve.configure(SERVICE, "interval: " + every);
        for (Machine machine : Machine.values()) {
            for (int i = 0; i < SERVERS_OF_EACH; i++) {
                servers.add(new WebServer(lab, machine));
            }
        }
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
                        "--interval=" + every));
        envoy = Envoy.launch(lab, serve.xds(), printed -> cpuAlone ? Proxy.withoutLoadReports(printed).toString() : printed)
                .awaitReady();
        awaitRotation();
        return serve;
    }

    /** Returns whether those that are left hold the peak. */
    private boolean cut(String name, int size) {
        while (servers.size() > size) {
            servers.remove(size).stop();
        }
        awaitRotation();
        return play(name, peak, ROUNDS_TO_SETTLE);
    }

    /** Prints a row, and returns whether every server stayed within the target and every request was served. */
    private boolean play(String name, int rate, int roundsToSettle) {
        try (Load load = new Load(envoy.address(), SERVICE, rate)) {
            Uninterruptibles.sleepUninterruptibly(interval.multipliedBy(roundsToSettle));
            servers.forEach(WebServer::takeCpu);
            long start = System.nanoTime();
            Uninterruptibles.sleepUninterruptibly(interval.multipliedBy(ROUNDS_MEASURED));
            double allowed = CORES * (double) (System.nanoTime() - start);
            DoubleSummaryStatistics loads = servers.stream()
                    .mapToDouble(server -> (double) server.takeCpu().toNanos() / allowed)
                    .summaryStatistics();
            long failed = load.takeFailed();
            Experiment.row(name, servers.size(), percent(loads.getAverage()), percent(loads.getMax()), failed);
            return loads.getMax() <= TARGET && failed == 0;
        }
    }

    private void awaitRotation() {
        Lab.await("Envoy to have " + servers.size() + " servers")
                .until(() -> envoy.stat("cluster." + SERVICE + ".membership_healthy") == servers.size());
    }

    private static String percent(double load) {
        return "%.1f%%".formatted(100 * load);
    }
}
