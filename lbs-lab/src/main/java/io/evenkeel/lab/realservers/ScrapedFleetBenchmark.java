package io.evenkeel.lab.realservers;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Usage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "scraped-fleet",
        mixinStandardHelpOptions = true,
        description =
                "Levels the Compose example's servers behind Envoy with scrape: true, and measures their CPU from the kernel.")
public final class ScrapedFleetBenchmark implements Callable<Integer> {
    private static final double TARGET = 1.05;
    private static final Duration WINDOW = Duration.ofSeconds(30);
    private static final String QUERY = "/api/v1/query?query=sum_over_time(vector(1)%5B3h:1s%5D)&n=[1-1000000000]";

    @Option(names = "--rps", description = "The most requests a second, sent one at a time. Default: ${DEFAULT-VALUE}.")
    private int rps = 100;

    @Option(names = "--windows", description = "How many of 30 s to measure. Default: ${DEFAULT-VALUE}.")
    private int windows = 6;

    /** One that collects its garbage more often spends more on each request. */
    private record QueryServer(HostPort address, Program program) {
        static QueryServer start(Lab lab, int gcPercent) {
            HostPort address = Ports.free();
            Program program = lab.start(
                    "prometheus",
                    Map.of("GOMAXPROCS", "1", "GOGC", Integer.toString(gcPercent)),
                    List.of(
                            Peer.PROMETHEUS.program(),
                            "--config.file=/dev/null",
                            "--web.listen-address=" + address,
                            "--storage.tsdb.path=" + lab.newPath("data")));
            Lab.await("Prometheus to be ready")
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> Http.get(address, "/-/ready").statusCode() == 200);
            return new QueryServer(address, program);
        }

        double cpuSeconds() {
            return (double) new Usage(program.pid()).cpu().toMillis() / 1000;
        }
    }

    public static void main(String[] args) {
        System.exit(new CommandLine(new ScrapedFleetBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        try (Lab lab = Experiment.newLab()) {
            List<QueryServer> fleet =
                    List.of(QueryServer.start(lab, 10), QueryServer.start(lab, 75), QueryServer.start(lab, 400));
            String file =
                    "endpoints: " + fleet.stream().map(QueryServer::address).toList();
            Server serve = Server.start(lab, "serve");
            serve.configure("query", file);
            Envoy envoy = Envoy.start(lab, serve.xds());
            Lab.await("Envoy to have the fleet")
                    .until(() -> envoy.stat("cluster.query.membership_total") == fleet.size());
            lab.start(
                    "curl",
                    Map.of(),
                    List.of(
                            "curl",
                            "-s",
                            "-o",
                            "/dev/null",
                            "--rate",
                            rps + "/s",
                            "-H",
                            "Host: query",
                            "http://" + envoy.address() + QUERY));

            Experiment.header("seconds with scrape", "CPU, %", "max/avg", "weights at the end");
            measure("none", fleet, serve);
            serve.configure("query", file + "\nscrape: true");
            double last = Double.NaN;
            for (int window = 0; window < windows; window++) {
                last = measure(window * WINDOW.toSeconds() + " to " + (window + 1) * WINDOW.toSeconds(), fleet, serve);
            }
            System.out.printf(
                    "%,d requests succeeded, and %,d failed%n",
                    envoy.stat("cluster.query.upstream_rq_2xx"), envoy.stat("cluster.query.upstream_rq_5xx"));
            return last <= TARGET ? 0 : 1;
        }
    }

    /** Returns max/avg. */
    private double measure(String when, List<QueryServer> fleet, Server serve) {
        double[] before = fleet.stream().mapToDouble(QueryServer::cpuSeconds).toArray();
        Uninterruptibles.sleepUninterruptibly(WINDOW);
        double[] percent = IntStream.range(0, before.length)
                .mapToDouble(i -> 100 * (fleet.get(i).cpuSeconds() - before[i]) / (double) WINDOW.toSeconds())
                .toArray();
        double spread = Arrays.stream(percent).max().orElseThrow()
                / Arrays.stream(percent).average().orElseThrow();
        Map<String, Integer> weights = serve.weights("query");
        Experiment.row(
                when,
                Arrays.stream(percent).mapToObj("%.1f"::formatted).toList(),
                "%.3f".formatted(spread),
                fleet.stream()
                        .map(server -> weights.get(server.address().toString()))
                        .toList());
        return spread;
    }
}
