package io.evenkeel.lab.performance;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.Crowd;
import io.evenkeel.lab.performance.load.Fleet;
import io.evenkeel.lab.performance.load.Subscriber;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "reconnect",
        description = "50,000 streams lose their connections to serve, and all dial again at once.")
public final class ReconnectBenchmark extends Experiment {
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final int PER_CONNECTION = 10;
    private static final int ENDPOINTS_EACH = 100;

    @Option(names = "--trials", description = "Default: ${DEFAULT-VALUE}.")
    private int trials = 5;

    @Option(names = "--subscriptions", description = "Of each stream. Default: ${DEFAULT-VALUE}.")
    private int subscriptions = 3;

    private record Storm(double seconds, double cpuSeconds, double peakMib, double heapMib) {}

    public static void main(String[] args) {
        new ReconnectBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int streams = (int) (50_000 * scale);
        int services = (int) (100 * scale);
        try (Lab lab = newLab()) {
            Server serve = Server.start(lab, "serve");
            Fleet fleet =
                    lab.own(new Fleet(serve.reports(), new Fleet.Shape(services, ENDPOINTS_EACH, INTERVAL, 100, 4)));
            fleet.follow(lab.own(new Swarm(serve.xds())));
            Metrics.awaitEndpoints(serve, services * ENDPOINTS_EACH);
            Swarm swarm = lab.own(new Swarm(serve.xds()));
            Crowd crowd = new Crowd(services, subscriptions);
            Usage usage = new Usage(serve.program().pid());
            List<Storm> storms = new ArrayList<>();
            double rounds = 0;
            double prompt = 0;
            double late = 0;
            double skipped = 0;
            for (int i = 0; i <= trials; i++) {
                List<Subscriber> clients = crowd.more(streams);
                Metrics before = Metrics.of(serve);
                Duration cpu = usage.cpu();
                Stopwatch watch = Stopwatch.createStarted();
                swarm.drop(streams);
                swarm.connect(clients, PER_CONNECTION);
                crowd.awaitServed(swarm);
                double seconds = watch.elapsed().toMillis() / 1e3;
                double cpuSeconds = usage.cpu().minus(cpu).toMillis() / 1e3;
                // Rounds that the storm held up have run by then. The full collection comes after, so it holds up none.
                Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
                Metrics after = Metrics.of(serve);
                rounds += after.since(before, "evenkeel_round_delay_seconds_count");
                prompt += after.since(before, "evenkeel_round_delay_seconds_bucket", "le=\"0.25\"");
                late += after.since(before, "evenkeel_round_delay_seconds_count")
                        - after.since(before, "evenkeel_round_delay_seconds_bucket", "le=\"1.0\"");
                skipped += after.since(before, "evenkeel_rounds_total", "outcome=\"skipped\"");
                storms.add(new Storm(
                        seconds,
                        cpuSeconds,
                        (double) usage.peakResident() / Usage.MIB,
                        (double) usage.liveHeap() / Usage.MIB));
                Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
            }
            print(streams, storms);
            System.out.printf(
                    "Of %.0f rounds, %.0f began within 250 ms of their time, %.0f over 1 s late, and %.0f were skipped%n",
                    rounds, prompt, late, skipped);
            return rounds > 0
                    && late == 0
                    && skipped == 0
                    && storms.get(trials).heapMib() < 1.1 * storms.get(1).heapMib();
        }
    }

    private static void print(int streams, List<Storm> storms) {
        System.out.printf("%n%,d streams on %,d connections%n", streams, streams / PER_CONNECTION);
        header("storm", "all served after, s", "server CPU, s", "peak resident, MiB", "live heap after, MiB");
        print("first, on a cold JVM", storms.subList(0, 1));
        print("reconnects", storms.subList(1, storms.size()));
    }

    private static void print(String name, List<Storm> storms) {
        row(
                name,
                Samples.of(storms, Storm::seconds),
                Samples.of(storms, Storm::cpuSeconds),
                Samples.of(storms, Storm::peakMib),
                Samples.of(storms, Storm::heapMib));
    }
}
