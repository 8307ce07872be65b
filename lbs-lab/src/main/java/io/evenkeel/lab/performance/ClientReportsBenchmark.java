package io.evenkeel.lab.performance;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.util.JsonFormat;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.ReportingClients;
import io.evenkeel.lab.performance.load.Services;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

@Command(name = "client-reports", description = "What 10,000 clients that report their calls cost a worker.")
public final class ClientReportsBenchmark extends Experiment {
    private static final double TARGET_CORES = 0.5;
    private static final int SERVICES = 100;
    private static final int ENDPOINTS_EACH = 20;
    private static final Duration WARM_UP = Duration.ofSeconds(40);
    private static final Duration WINDOW = Duration.ofSeconds(20);

    public static void main(String[] args) {
        new ClientReportsBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int clients = (int) (10_000 * scale);
        try (Lab lab = newLab()) {
            Server serve = Server.start(lab, "serve");
            List<String> addresses = IntStream.range(0, ENDPOINTS_EACH)
                    .mapToObj(i -> "127.0.0.1:" + (1 + i))
                    .toList();
            IntStream.range(0, SERVICES)
                    .forEach(service -> serve.configure(
                            Services.name(service),
                            addresses.stream().collect(Collectors.joining("', '", "endpoints: ['", "']"))));
            Metrics.awaitEndpoints(serve, SERVICES * ENDPOINTS_EACH);
            Node envoy = nodeOfEnvoy(lab, serve);
            System.out.printf("%n%,d clients, which each call two services of %d endpoints%n", clients, ENDPOINTS_EACH);
            header("clients", "bytes of node", "reports a second", "dropped", "cores");
            boolean met = true;
            Random random = new Random(1);
            for (Node node : List.of(envoy, envoy.toBuilder().clearExtensions().build())) {
                try (ReportingClients reporting = new ReportingClients(
                        serve.xds(),
                        node,
                        clients,
                        client -> Maps.toMap(Services.names(Services.some(random, 2, SERVICES)), service -> addresses),
                        0.1)) {
                    Uninterruptibles.sleepUninterruptibly(WARM_UP);
                    Metrics before = Metrics.of(serve);
                    DoubleSupplier used = new Usage(serve.program().pid()).coresFromNow();
                    Uninterruptibles.sleepUninterruptibly(WINDOW);
                    double cores = used.getAsDouble();
                    Metrics after = Metrics.of(serve);
                    reporting.requireHealthy();
                    row(
                            node.getExtensionsCount() > 0 ? "as Envoy" : "as gRPC",
                            node.getSerializedSize(),
                            Math.round(after.since(before, "evenkeel_lrs_reports_total") / (double) WINDOW.toSeconds()),
                            Math.round(after.since(before, "evenkeel_lrs_dropped_total")),
                            "%.3f".formatted(cores));
                    met &= cores < TARGET_CORES;
                }
            }
            return met;
        }
    }

    /** Envoy repeats all of it in every report. */
    private static Node nodeOfEnvoy(Lab lab, Server serve) throws IOException {
        Envoy envoy = Envoy.start(lab, serve.xds());
        Node.Builder node = Node.newBuilder();
        JsonFormat.parser()
                .ignoringUnknownFields()
                .merge(envoy.admin("/server_info").path("node").toString(), node);
        envoy.program().stop();
        return node.build();
    }
}
