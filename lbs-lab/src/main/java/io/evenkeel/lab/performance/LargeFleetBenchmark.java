package io.evenkeel.lab.performance;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.Fleet;
import io.evenkeel.lab.performance.load.ReportingClients;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "large-fleet",
        description =
                "100,000 endpoints in 1,000 services report to serve every 5 s, and follow their weights. Their callers report too.")
public final class LargeFleetBenchmark extends Experiment {
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    /** As often as Prometheus scrapes by custom. Each window has one scrape. */
    private static final Duration WINDOW = Duration.ofSeconds(15);

    @Option(names = "--batch", description = "Reports in a message. Default: ${DEFAULT-VALUE}.")
    private int batch = 100;

    @Option(names = "--streams", description = "Report streams, each on its own connection. Default: ${DEFAULT-VALUE}.")
    private int streams = 100;

    @Option(
            names = "--unary",
            description = "Each message is a call of its own, as those of agents and the library are.")
    private boolean unary;

    @Option(names = "--silent-callers", description = "Callers do not report their calls.")
    private boolean silentCallers;

    @Option(
            names = "--windows",
            description =
                    "Of 15 s each. CPU is judged by the last third, once the weights have settled. Default: ${DEFAULT-VALUE}.")
    private int windows = 18;

    public static void main(String[] args) {
        new LargeFleetBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        Fleet.Shape shape =
                new Fleet.Shape((int) (1_000 * scale), 100, INTERVAL, batch, (int) Math.ceil(streams * scale), unary);
        System.out.printf(
                "%n%,d endpoints, in batches of %,d on %,d streams%n", shape.endpoints(), batch, shape.streams());
        header("until, s", "reports a second", "rounds a second", "writes a second", "cores", "resident, MiB");
        try (Lab lab = newLab()) {
            Server serve = Server.start(lab, "serve");
            Swarm callers = lab.own(new Swarm(serve.xds()));
            Fleet fleet = lab.own(new Fleet(serve.reports(), shape));
            fleet.follow(callers);
            Optional<ReportingClients> calls =
                    silentCallers ? Optional.empty() : Optional.of(lab.own(fleet.reportCalls(serve.xds())));
            Usage usage = new Usage(serve.program().pid());
            List<Double> cores = new ArrayList<>();
            Metrics before = Metrics.of(serve);
            Stopwatch total = Stopwatch.createStarted();
            for (int i = 0; i < windows; i++) {
                Stopwatch watch = Stopwatch.createStarted();
                DoubleSupplier used = usage.coresFromNow();
                Uninterruptibles.sleepUninterruptibly(WINDOW);
                Metrics after = Metrics.of(serve);
                double seconds = watch.elapsed().toMillis() / 1e3;
                cores.add(used.getAsDouble());
                row(
                        total.elapsed().toSeconds(),
                        Math.round(after.since(before, "evenkeel_worker_reports_total") / seconds),
                        Math.round(after.since(before, "evenkeel_rounds_total") / seconds),
                        Math.round(after.since(before, "evenkeel_table_writes_total") / seconds),
                        "%.3f".formatted(cores.get(i)),
                        usage.resident() >> 20);
                before = after;
            }
            callers.requireHealthy();
            calls.ifPresent(ReportingClients::requireHealthy);
            Samples judged = Samples.of(cores.subList(2 * windows / 3, windows), Double::doubleValue);
            double offered =
                    (double) shape.endpoints() * (double) total.elapsed().toMillis() / (double) INTERVAL.toMillis();
            double taken = (double) fleet.accepted() / offered;
            long peak = usage.peakResident();
            System.out.printf(
                    "%s cores in the last third; at most %d MiB resident; %d MiB of live heap; %.1f%% of reports taken%n",
                    judged, peak >> 20, usage.liveHeap() >> 20, 100 * taken);
            return judged.median() < 0.5 && peak < 1 << 30 && taken > 0.95;
        }
    }
}
