package io.evenkeel.lab.redis;

import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "redis",
        mixinStandardHelpOptions = true,
        description = "Levels Redis replicas of unequal cost behind Envoy's TCP proxy. At first no connection ends.")
public final class RedisBenchmark implements Callable<Integer> {
    private static final double TARGET = 1.05;
    private static final String SERVICE = "cache";
    private static final int[] COSTS = {1, 2, 3};
    private static final int CONNECTIONS = 240;
    private static final int RATE = 120;
    private static final Duration WINDOW = Duration.ofSeconds(30);

    /** Stands for unequal machines: each replica finds in the data how long it is to work. */
    private static final String WORK = "local port = redis.call('info', 'server'):match('tcp_port:(%d+)');"
            + " for i = 1, 1500 * redis.call('get', port) do redis.sha1hex(i) end; return 1";

    @Option(names = "--kept", description = "Windows of 30 s in which no connection ends. Default: ${DEFAULT-VALUE}.")
    private int kept = 3;

    @Option(
            names = "--renewed",
            description = "Further windows, in which each lasts about one. Default: ${DEFAULT-VALUE}.")
    private int renewed = 3;

    private final List<RedisConnection> pool = new ArrayList<>();
    private final Random random = new Random(1);

    public static void main(String[] args) {
        System.exit(new CommandLine(new RedisBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        try (Lab lab = Experiment.newLab()) {
            Server serve = Server.start(lab, "serve");
            List<Redis> replicas = startReplicas(lab, serve);
            HostPort listener = Ports.free();
            Envoy envoy = Envoy.start(lab, serve.xds(), "--tcp=" + SERVICE + "=" + listener);
            Lab.await("Envoy to have the replicas")
                    .until(() -> envoy.stat("cluster." + SERVICE + ".membership_total") == COSTS.length);
            lab.own(() -> pool.forEach(RedisConnection::close));
            Stream.generate(() -> new RedisConnection(listener))
                    .limit(CONNECTIONS)
                    .forEach(pool::add);

            Experiment.header("window", "connections", "CPU, %", "max/avg", "weights", "status blames connections");
            double spread = Double.NaN;
            for (int window = 1; window <= kept + renewed; window++) {
                double[] cpu = work(replicas, listener, window > kept);
                spread = Arrays.stream(cpu).max().orElseThrow()
                        / Arrays.stream(cpu).average().orElseThrow();
                Map<String, Integer> weights = serve.weights(SERVICE);
                Experiment.row(
                        window,
                        window > kept ? "renewed" : "kept",
                        Arrays.stream(cpu).mapToObj("%.1f"::formatted).toList(),
                        "%.3f".formatted(spread),
                        replicas.stream()
                                .map(replica -> weights.get(replica.address().toString()))
                                .toList(),
                        Product.runHere("status", SERVICE, "--http=" + serve.http())
                                .out()
                                .contains("Old connections"));
            }
            return spread <= TARGET ? 0 : 1;
        }
    }

    /** Each is taken to have a quarter of a core, so that the fleet counts as busy. */
    private static List<Redis> startReplicas(Lab lab, Server serve) {
        Redis primary = Redis.start(lab);
        List<Redis> replicas = new ArrayList<>();
        for (int cost : COSTS) {
            Redis replica = primary.replica(lab);
            var unused = primary.direct()
                    .eval("redis.call('set', %d, %d); return 1"
                            .formatted(replica.address().port(), cost));
            replicas.add(replica);
        }
        replicas.forEach(replica -> Product.start(
                lab,
                List.of(
                        "agent",
                        "--reports=" + serve.reports(),
                        "--service=" + SERVICE,
                        "--address=" + replica.address(),
                        "--pid=" + replica.program().pid(),
                        "--cores=0.25")));
        Lab.await("every agent to report").until(() -> serve.weights(SERVICE).size() == COSTS.length);
        return replicas;
    }

    /** Uses the connections in turn for a window, and returns each replica's percentage of a core. */
    private double[] work(List<Redis> replicas, HostPort listener, boolean renew) {
        List<Usage> usages = replicas.stream()
                .map(replica -> new Usage(replica.program().pid()))
                .toList();
        List<Duration> before = usages.stream().map(Usage::cpu).toList();
        RateLimiter pace = RateLimiter.create(RATE);
        long end = System.nanoTime() + WINDOW.toNanos();
        for (int request = 0; System.nanoTime() < end; request++) {
            pace.acquire();
            var unused = pool.get(request % CONNECTIONS).eval(WORK);
            if (renew && random.nextLong(RATE * WINDOW.toSeconds()) < CONNECTIONS) {
                pool.remove(0).close();
                pool.add(new RedisConnection(listener));
            }
        }
        return IntStream.range(0, usages.size())
                .mapToDouble(i -> 100.0
                        * (double) usages.get(i).cpu().minus(before.get(i)).toMillis()
                        / (double) WINDOW.toMillis())
                .toArray();
    }
}
