package io.evenkeel.lab.performance;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.Crowd;
import io.evenkeel.lab.performance.load.Fleet;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "idle-streams", description = "The memory that 10,000 idle xDS streams take in serve, heap and direct.")
public final class IdleStreamsBenchmark extends Experiment {
    private static final int TARGET_BYTES = 20 << 10;
    private static final int SERVICES = 100;
    private static final int ENDPOINTS_EACH = 10;

    @Option(names = "--per-connection", split = ",", description = "Streams on each connection. Default: 10,1.")
    private List<Integer> perConnection = List.of(10, 1);

    @Option(names = "--subscriptions", split = ",", description = "Of each stream. Default: 1,10.")
    private List<Integer> subscriptions = List.of(1, 10);

    public static void main(String[] args) {
        Usage.trackDirectMemory();
        new IdleStreamsBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int streams = (int) (10_000 * scale);
        System.out.printf("%n%,d streams; bytes per stream%n", streams);
        header("streams per connection", "subscriptions", "heap", "direct", "together");
        boolean met = true;
        for (int together : perConnection) {
            for (int wanted : subscriptions) {
                met &= measure(streams, together, wanted) <= TARGET_BYTES;
            }
        }
        return met;
    }

    private static long measure(int streams, int perConnection, int subscriptions) throws IOException {
        try (Lab lab = newLab()) {
            Server serve = Server.start(lab, "serve");
            lab.own(new Fleet(
                    serve.reports(), new Fleet.Shape(SERVICES, ENDPOINTS_EACH, Duration.ofSeconds(5), 100, 1)));
            Metrics.awaitEndpoints(serve, SERVICES * ENDPOINTS_EACH);
            Swarm swarm = lab.own(new Swarm(serve.xds()));
            Crowd crowd = new Crowd(SERVICES, subscriptions);
            // What the first clients cause to be loaded and built is no cost of a further one.
            swarm.connect(crowd.more(SERVICES * 2), perConnection);
            crowd.awaitServed(swarm);
            Usage usage = new Usage(serve.program().pid());
            long heapBefore = usage.liveHeap();
            long directBefore = usage.direct();
            swarm.connect(crowd.more(streams), perConnection);
            crowd.awaitServed(swarm);
            long heap = (usage.liveHeap() - heapBefore) / streams;
            long direct = (usage.direct() - directBefore) / streams;
            swarm.requireHealthy();
            row(perConnection, subscriptions, heap, direct, heap + direct);
            return heap + direct;
        }
    }
}
