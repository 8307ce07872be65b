package io.evenkeel.lab.kubernetes;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Annotates a Service of uneven pods, sends it calls through Envoy, and prints its max/avg in real time, at default settings. A
 * pod's CPU is its real calls times its cost, which stand-in kubelets serve at the pace of real ones.
 */
@Command(name = "kubelet", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class KubeletBenchmark implements Callable<Integer> {
    /** Their mean is 1. */
    private static final List<Double> COSTS = List.of(0.6, 0.8, 0.9, 1.1, 1.2, 1.4);

    private static final Map<String, Integer> PORTS = Map.of("", 8080);
    private static final Duration ROW = Duration.ofSeconds(15);

    @Option(names = "--seconds", description = "How long to run.")
    private int seconds = 300;

    @Option(names = "--load", description = "The pods' mean CPU, as a fraction of their limit.")
    private double load = 0.5;

    @Option(
            names = "--self-signed",
            description = "Give kubelets certificates of their own, so the metrics API is read.")
    private boolean selfSigned;

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.exit(
                OwnNetwork.isEntered()
                        ? new CommandLine(new KubeletBenchmark()).execute(arguments)
                        : OwnNetwork.run(KubeletBenchmark.class, arguments));
    }

    @Override
    public Integer call() throws Exception {
        try (Lab lab = new Lab(Files.createTempDirectory(Path.of("lbs-lab/target/labs"), "kubelet-"))) {
            Cluster cluster = new Cluster(lab);
            Server server = Server.start(lab, "serve", "--kubeconfig=" + cluster.kubeconfig());
            Authority issuer = selfSigned ? new Authority(lab.newPath("own.crt")) : cluster.nodeAuthority();
            Workload cart = Workload.create(cluster, "default", "cart", Map.of("", 80));
            List<Backend> backends = new ArrayList<>();
            List<StandInKubelet> kubelets = new ArrayList<>();
            List<Endpoint> endpoints = new ArrayList<>();
            for (int i = 0; i < COSTS.size(); i++) {
                String ip = "10.244.0." + (i + 1);
                backends.add(Backend.start(lab, Backend.Protocol.GRPC, new HostPort(ip, 8080)));
                kubelets.add(new StandInKubelet(
                        lab, cluster, "node-" + i, issuer, "127.0.0.1", StandInKubelet.USUAL_INTERVAL));
                cart.createPod("cart-" + i, "node-" + i, "1");
                endpoints.add(Workload.endpoint("cart-" + i, ip, Workload.State.READY));
            }
            cart.writeSlice("a", PORTS, endpoints);
            StandInMetricsServer.install(lab, cluster, kubelets, StandInMetricsServer.USUAL_RESOLUTION);
            Client envoy = ClientKind.ENVOY.start(lab, server.xds());

            long start = System.nanoTime();
            cart.annotate("true");
            envoy.awaitReaching(cart.annotatedName(), backends);
            Traffic.start(lab, envoy, cart.annotatedName(), Duration.ofMillis(4));
            for (int i = 0; i < COSTS.size(); i++) {
                kubelets.get(i).run("default", "cart-" + i, cpuTime(backends, i));
            }
            report(backends, start);
            System.out.print(Product.run(lab, "status", cart.annotatedName(), "--http=" + server.http())
                    .out());
            return 0;
        }
    }

    /** By its share of the calls, so that a busy test machine does not pass for a change of demand. */
    private DoubleSupplier cpuTime(List<Backend> backends, int pod) {
        return new DoubleSupplier() {
            private long[] before = calls(backends);
            private long at = System.nanoTime();
            private double used = 1;

            @Override
            public double getAsDouble() {
                long[] now = calls(backends);
                long time = System.nanoTime();
                used += load * loads(before, now)[pod] * (time - at) / 1e9;
                before = now;
                at = time;
                return used;
            }
        };
    }

    private void report(List<Backend> backends, long start) throws InterruptedException {
        System.out.println("seconds  calls/s  max/avg");
        long[] before = calls(backends);
        while (System.nanoTime() - start < Duration.ofSeconds(seconds).toNanos()) {
            Thread.sleep(ROW.toMillis());
            long[] now = calls(backends);
            var loads = Arrays.stream(loads(before, now)).summaryStatistics();
            System.out.printf(
                    Locale.ROOT,
                    "%7.0f  %7d  %7.3f%n",
                    (System.nanoTime() - start) / 1e9,
                    total(before, now) / ROW.toSeconds(),
                    loads.getMax() / loads.getAverage());
            before = now;
        }
    }

    /** Each pod's, where 1 is that of a usual pod at an equal share. */
    private static double[] loads(long[] before, long[] now) {
        double equal = (double) Math.max(1, total(before, now)) / now.length;
        return IntStream.range(0, now.length)
                .mapToDouble(i -> COSTS.get(i) * (double) (now[i] - before[i]) / equal)
                .toArray();
    }

    private static long total(long[] before, long[] now) {
        return IntStream.range(0, now.length).mapToLong(i -> now[i] - before[i]).sum();
    }

    private static long[] calls(List<Backend> backends) {
        return backends.stream().mapToLong(Backend::calls).toArray();
    }
}
