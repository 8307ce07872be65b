package io.evenkeel.lab.performance.scale;

import com.google.common.base.Preconditions;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.BackendFarm;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.PeerClient;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Samples;
import io.evenkeel.lab.performance.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "large-service",
        description =
                "What a stock gRPC client spends on a large service, as it starts and when weights change, beside the last release.")
public final class LargeServiceBenchmark extends Experiment {
    private static final String SERVICE = "large";
    private static final double[] SPEEDS = {1, 1.2, 1.45};
    private static final double MOST_SECONDS_AN_UPDATE = 0.3;
    private static final Duration QUIET_FOR = Duration.ofMillis(700);
    private static final Duration QUIET_CPU = Duration.ofMillis(20);

    @Option(names = "--endpoints", description = "Default: ${DEFAULT-VALUE}.")
    private int endpoints = 2_000;

    @Option(names = "--updates", description = "Default: ${DEFAULT-VALUE}.")
    private int updates = 5;

    @Option(names = "--clients", split = ",", description = "Default: ${DEFAULT-VALUE}.")
    private List<Peer> clients = List.of(Peer.GRPC_PYTHON, Peer.GRPC_GO);

    @Option(
            names = "--xds-credentials",
            description = "Python's channel has them, as it must for cluster.tls. Go's always has.")
    private boolean xdsCredentials;

    @Option(
            names = "--spread",
            description = "The deviation of weights within each kind of machine. Default: ${DEFAULT-VALUE}.")
    private double spread = 0.04;

    @Option(names = "--zones", description = "Default: ${DEFAULT-VALUE}.")
    private int zones = 1;

    @Option(names = "--builds", split = ",", description = "Default: ${DEFAULT-VALUE}.")
    private List<Version> builds = List.of(Version.values());

    @Option(names = "--settings", description = "Further lines for the service's file, such as 'subset: 20'.")
    private String settings = "";

    private record Cost(double seconds, double connections) {}

    public static void main(String[] args) {
        new LargeServiceBenchmark().onlyInFull().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        header("client", "build", "CPU to start, s", "CPU for an update, s", "new connections for an update");
        boolean met = true;
        for (Peer kind : clients) {
            for (Version build : builds) {
                met &= measure(kind, build, (int) (scale * endpoints)) <= MOST_SECONDS_AN_UPDATE
                        || build == Version.RELEASED;
            }
        }
        return met;
    }

    /** An update moves each weight by about 0.5%, as in a settled fleet. */
    private double measure(Peer kind, Version build, int size) throws IOException {
        try (Lab lab = newLab()) {
            BackendFarm farm = lab.own(new BackendFarm(size));
            Server serve = build.serve(lab);
            Random random = new Random(1);
            double[] weights = IntStream.range(0, size)
                    .mapToDouble(i -> SPEEDS[random.nextInt(SPEEDS.length)] * Math.exp(spread * random.nextGaussian()))
                    .toArray();
            publish(serve, farm, weights);
            PeerClient client = new PeerClient(
                    lab,
                    kind,
                    Product.bootstrap(lab, "grpc", List.of("--xds=" + serve.xds())),
                    xdsCredentials ? Map.of() : Map.of("WITHOUT_XDS_CREDENTIALS", ""));
            Cost start = costOf(client, farm, () -> client.call(SERVICE, Lab.PATIENCE));
            List<Cost> costs = new ArrayList<>();
            for (int i = 0; i < updates; i++) {
                Arrays.setAll(weights, row -> weights[row] * Math.exp(0.005 * random.nextGaussian()));
                costs.add(costOf(client, farm, () -> publish(serve, farm, weights)));
            }
            Tally calls = client.send(SERVICE, 1_000);
            Preconditions.checkState(calls.failures().isEmpty(), "calls failed: %s", calls.failures());
            Samples seconds = Samples.of(costs, Cost::seconds);
            row(kind, build, "%.2f".formatted(start.seconds()), seconds, Samples.of(costs, Cost::connections));
            return seconds.median();
        }
    }

    private void publish(Server serve, BackendFarm farm, double[] weights) {
        Map<String, Integer> before = serve.weights(SERVICE);
        StringBuilder file = new StringBuilder(settings + "\nstrategy: static\nendpoints:\n");
        for (int i = 0; i < weights.length; i++) {
            file.append(String.format(
                    Locale.ROOT,
                    "  - {address: \"%s\", weight: %.4f, zone: z%d}%n",
                    farm.addresses().get(i),
                    weights[i],
                    i % zones));
        }
        serve.configure(SERVICE, file.toString());
        Lab.await("the new weights").until(() -> !serve.weights(SERVICE).equals(before));
    }

    /** From before the cause until the client is quiet again. */
    private static Cost costOf(PeerClient client, BackendFarm farm, Runnable cause) {
        Usage usage = new Usage(client.pid());
        Duration before = usage.cpu();
        long connections = farm.connections();
        cause.run();
        Duration last;
        do {
            last = usage.cpu();
            Uninterruptibles.sleepUninterruptibly(QUIET_FOR);
        } while (usage.cpu().minus(last).compareTo(QUIET_CPU) > 0);
        return new Cost(usage.cpu().minus(before).toMillis() / 1e3, (double) (farm.connections() - connections));
    }
}
