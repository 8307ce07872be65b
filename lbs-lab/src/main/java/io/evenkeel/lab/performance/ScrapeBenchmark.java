package io.evenkeel.lab.performance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.MetricsPages;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "scrape", description = "What serve spends to read 2,000 Prometheus pages at the default interval.")
public final class ScrapeBenchmark extends Experiment {
    private static final double TARGET_CORES = 0.5;
    private static final int ENDPOINTS_EACH = 100;
    private static final String TAKEN = "evenkeel_scrape_pages_total{result=\"taken\"}";

    @Option(names = "--warm-up", description = "Default: 60s.")
    private Duration warmUp = Duration.ofSeconds(60);

    @Option(names = "--time", description = "How long to measure. Default: 30s.")
    private Duration time = Duration.ofSeconds(30);

    @Option(names = "--routes", description = "Each adds 4 kB to a page. Default: ${DEFAULT-VALUE}.")
    private int routes = 30;

    @Option(names = "--tls", description = "Serve the pages over TLS.")
    private boolean tls;

    public static void main(String[] args) {
        new ScrapeBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int count = (int) (2000 * scale);
        try (Lab lab = newLab()) {
            MetricsPages pages = lab.own(new MetricsPages(lab, count, routes, tls));
            Server serve = Server.start(
                    lab, "serve", "--endpoint-tls-ca", pages.authority().toString());
            int services = 0;
            for (List<String> endpoints : Lists.partition(pages.addresses(), ENDPOINTS_EACH)) {
                String cluster = tls ? "\ncluster: {tls: {server_name: localhost, ca_file: unused}}" : "";
                serve.configure("service-" + services++, "endpoints: " + endpoints + "\nscrape: true" + cluster);
            }
            Uninterruptibles.sleepUninterruptibly(warmUp);

            Usage usage = new Usage(serve.program().pid());
            double before = serve.metric(TAKEN);
            Stopwatch watch = Stopwatch.createStarted();
            DoubleSupplier inUse = usage.coresFromNow();
            Uninterruptibles.sleepUninterruptibly(time);
            double cores = inUse.getAsDouble();
            double perSecond = (serve.metric(TAKEN) - before)
                    * 1000
                    / (double) watch.elapsed().toMillis();

            System.out.printf("%nPages of %,d bytes%n", pages.size());
            header("pages", "read per second", "failed", "cores", "ms per page", "live heap, MiB");
            row(
                    count,
                    Math.round(perSecond),
                    Math.round(serve.metric(TAKEN.replace("taken", "failed"))),
                    "%.3f".formatted(cores),
                    "%.2f".formatted(1000 * cores / perSecond),
                    Math.round(usage.liveHeap() / Usage.MIB));
            return cores < TARGET_CORES && perSecond > 0.9 * count / 5;
        }
    }
}
