package io.evenkeel.lab.affinity;

import static io.evenkeel.lab.performance.Experiment.header;
import static io.evenkeel.lab.performance.Experiment.row;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Reporter;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * Sends keys of Zipf's law through a real Envoy to 20 backends of three speeds. A backend's load is its real calls over its speed,
 * so other work on the host does not disturb it, and it takes longer over a call the slower it is.
 */
@Command(name = "bench keys", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class KeysBenchmark implements Callable<Integer> {
    private static final int KEYS = 100_000;
    private static final double ZIPF = 0.8;
    private static final int BACKENDS = 20;
    private static final double[] SPEEDS = {0.7, 1, 1.4};
    private static final Duration CALL = Duration.ofMillis(20);
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final String SERVICE = "evenkeel";
    private static final List<Integer> BOUNDS = List.of(0, 150, 110);

    @Option(names = "--seed", description = "Of the keys' names, and so of where the popular ones fall.")
    private long seed = 1;

    @Option(names = "--callers", description = "Requests in flight.")
    private int callers = 100;

    @Option(names = "--settle", description = "The seconds that Evenkeel has before it is measured.")
    private int settle = 180;

    @Option(names = "--measure", description = "The seconds that it is measured for. Each peer has a sixth of that.")
    private int measure = 120;

    private final double[] costs = IntStream.range(0, BACKENDS)
            .mapToDouble(i -> 1 / SPEEDS[i % SPEEDS.length])
            .toArray();
    private final double[] cumulative = IntStream.rangeClosed(1, KEYS)
            .mapToDouble(rank -> Math.pow(rank, -ZIPF))
            .toArray();

    public static void main(String[] args) {
        System.exit(new CommandLine(new KeysBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        Arrays.parallelPrefix(cumulative, Double::sum);
        try (Lab lab = Experiment.newLab()) {
            Server serve = Server.start(lab, "serve");
            List<Backend> backends = Backend.fleet(lab, Backend.Protocol.HTTP1, BACKENDS);
            IntStream.range(0, BACKENDS)
                    .forEach(i -> backends.get(i).setDelay(Duration.ofNanos(Math.round(CALL.toNanos() * costs[i]))));
            serve.configure(
                    SERVICE,
                    "affinity: {header: x-key}\nendpoints: "
                            + Json.write(backends.stream().map(Backend::address).toList()));
            Lab.await("the service").until(() -> serve.weights(SERVICE).size() == BACKENDS);
            Envoy envoy = Envoy.launch(lab, serve.xds(), printed -> withPeers(printed, backends))
                    .awaitReady();
            ConnectionProvider connections = ConnectionProvider.create("keys", callers);
            lab.own(connections::dispose);
            HttpClient http = HttpClient.create(connections)
                    .host(envoy.address().host())
                    .port(envoy.address().port());

            header("hashing", "max/avg", "requests that went where their key last did", "requests a second");
            for (int bound : BOUNDS) {
                run(
                        bound == 0 ? "Maglev" : "Maglev, load bounded at " + bound + "%",
                        http,
                        "maglev-" + bound,
                        backends,
                        measure / 6);
            }
            Reporter.start(lab, serve, SERVICE, backends, costs, INTERVAL);
            run("Evenkeel, while it settles", http, SERVICE, backends, settle);
            String moved = "evenkeel_keys_moved_total{service=\"" + SERVICE + "\"}";
            double before = serve.metric(moved);
            run("Evenkeel", http, SERVICE, backends, measure);
            System.out.printf(
                    Locale.ROOT,
                    "%nEvenkeel moved %.1f%% of the keys to settle, and then %.2f%% a minute.%n",
                    100 * before,
                    100 * (serve.metric(moved) - before) * 60 / measure);
        }
        return 0;
    }

    private void run(String title, HttpClient http, String service, List<Backend> backends, int seconds) {
        long[] before = backends.stream().mapToLong(Backend::calls).toArray();
        AtomicReferenceArray<String> homes = new AtomicReferenceArray<>(KEYS);
        LongAdder repeats = new LongAdder();
        LongAdder kept = new LongAdder();
        SplittableRandom random = new SplittableRandom(seed);
        long end = System.nanoTime() + Duration.ofSeconds(seconds).toNanos();
        Flux.<Integer>generate(keys ->
                        keys.next(-Arrays.binarySearch(cumulative, random.nextDouble(cumulative[KEYS - 1])) - 1))
                .takeWhile(key -> end - System.nanoTime() > 0)
                .flatMap(
                        key -> get(http, service, key).doOnNext(backend -> {
                            String last = homes.getAndSet(key, backend.intern());
                            repeats.add(last == null ? 0 : 1);
                            kept.add(backend.equals(last) ? 1 : 0);
                        }),
                        callers)
                .blockLast();
        double[] calls = IntStream.range(0, BACKENDS)
                .mapToDouble(i -> backends.get(i).calls() - before[i])
                .toArray();
        var loads = IntStream.range(0, BACKENDS)
                .mapToDouble(i -> calls[i] * costs[i])
                .summaryStatistics();
        row(
                title,
                String.format(Locale.ROOT, "%.2f", loads.getMax() / loads.getAverage()),
                String.format(Locale.ROOT, "%.1f%%", 100 * kept.doubleValue() / repeats.doubleValue()),
                Math.round(Arrays.stream(calls).sum() / seconds));
    }

    private Mono<String> get(HttpClient http, String service, int key) {
        return http.headers(headers -> headers.set("Host", service).set("x-key", seed + "/" + key))
                .get()
                .uri("/")
                .responseSingle((response, body) -> response.status().code() == 200
                        ? body.asString()
                        : Mono.error(new IOException(service + " answered " + response.status())));
    }

    /** Adds a static cluster for each peer, with equal weights, as they would be with no control plane. */
    private static String withPeers(String printed, List<Backend> backends) {
        ObjectNode bootstrap = (ObjectNode) Http.json(printed);
        ((ObjectNode) bootstrap.findValue("route"))
                .set("hash_policy", Http.json("[{\"header\": {\"header_name\": \"x-key\"}}]"));
        String endpoints = backends.stream()
                .map(backend ->
                        "{\"endpoint\": {\"address\": {\"socket_address\": {\"address\": \"%s\", \"port_value\": %s}}}}"
                                .formatted((Object[]) backend.address().split(":", -1)))
                .collect(Collectors.joining(","));
        for (int bound : BOUNDS) {
            bootstrap
                    .withObject("/static_resources")
                    .withArrayProperty("clusters")
                    .add(Http.json(
                            """
                    {
                      "name": "maglev-%1$d",
                      "lb_policy": "MAGLEV",
                      "common_lb_config": {"consistent_hashing_lb_config": {%2$s}},
                      "load_assignment": {"cluster_name": "maglev-%1$d", "endpoints": [{"lb_endpoints": [%3$s]}]}
                    }""".formatted(bound, bound == 0 ? "" : "\"hash_balance_factor\": " + bound, endpoints)));
        }
        return bootstrap.toString();
    }
}
