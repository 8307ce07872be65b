package io.evenkeel.lab.performance;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.Fleet;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "reports",
        description = "100,000 endpoints report through a proxy to a worker, on etcd, at given rates.")
public final class ReportsBenchmark extends Experiment {
    private static final int TARGET_RATE = 200_000;

    @Option(names = "--rates", split = ",", description = "Reports offered each second. Default: 20000,220000,300000.")
    private List<Integer> rates = List.of(20_000, 220_000, 300_000);

    @Option(names = "--batch", description = "Reports in a message. Default: ${DEFAULT-VALUE}.")
    private int batch = 500;

    @Option(
            names = "--warm-up",
            description = "At the first rate, for the JVMs to compile and the weights to settle. Default: 3m.")
    private Duration warmUp = Duration.ofMinutes(3);

    private record Window(double delivered, double proxyCores, double workerCores) {}

    public static void main(String[] args) {
        new ReportsBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int services = (int) (1_000 * scale);
        System.out.printf(
                "%n%,d endpoints in %,d services, in batches of %,d; 5 windows of 5 s%n",
                services * 100, services, batch);
        header("offered a second", "taken by the worker", "proxy's cores", "worker's cores");
        try (Lab lab = newLab()) {
            Etcd etcd = Etcd.start(lab);
            String store = etcd.address();
            Server worker = Server.launch(lab, "worker", "--store", store);
            Server proxy = Server.start(lab, "proxy", "--store", store);
            worker.awaitReady();
            double best = 0;
            Duration lead = warmUp;
            for (int rate : rates) {
                Duration interval = Duration.ofSeconds(100_000).dividedBy(rate);
                try (Fleet fleet = new Fleet(proxy.reports(), new Fleet.Shape(services, 100, interval, batch, 8));
                        Swarm callers = new Swarm(worker.xds())) {
                    fleet.follow(callers);
                    Uninterruptibles.sleepUninterruptibly(lead);
                    lead = Duration.ofSeconds(5);
                    List<Window> windows = Stream.generate(() -> window(proxy, worker))
                            .limit(5)
                            .toList();
                    Samples delivered = Samples.of(windows, Window::delivered);
                    Preconditions.checkState(fleet.accepted() > 0, "the proxy took no report");
                    row(
                            "%,.0f".formatted(rate * scale),
                            delivered,
                            Samples.of(windows, Window::proxyCores),
                            Samples.of(windows, Window::workerCores));
                    best = Math.max(best, delivered.median());
                }
            }
            double writes = Metrics.of(worker).sum("evenkeel_table_writes_total");
            System.out.printf(
                    "%,.0f table writes; each took %,.0f bytes of etcd's file%n",
                    writes, (double) etcd.bytes() / writes);
            return best >= TARGET_RATE;
        }
    }

    /** Counts at the worker, since a proxy acknowledges reports that newer ones may still replace. */
    private static Window window(Server proxy, Server worker) {
        Metrics before = Metrics.of(worker);
        Stopwatch watch = Stopwatch.createStarted();
        DoubleSupplier proxyCores = new Usage(proxy.program().pid()).coresFromNow();
        DoubleSupplier workerCores = new Usage(worker.program().pid()).coresFromNow();
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(5));
        double taken = Metrics.of(worker).since(before, "evenkeel_worker_reports_total", "outcome=\"accepted\"");
        return new Window(
                taken * 1e3 / (double) watch.elapsed().toMillis(), proxyCores.getAsDouble(), workerCores.getAsDouble());
    }
}
