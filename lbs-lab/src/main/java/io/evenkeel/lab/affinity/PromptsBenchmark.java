package io.evenkeel.lab.affinity;

import static io.evenkeel.lab.performance.Experiment.header;
import static io.evenkeel.lab.performance.Experiment.row;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.affinity.PromptTrace.Request;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Replays a trace of prompts through real proxies at models of LLM servers. All entrants get each request at the same moment. */
@Command(name = "bench prompts", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class PromptsBenchmark implements Callable<Integer> {
    private static final double SLOW = 0.6;
    private static final Duration INTERVAL = Duration.ofSeconds(5);
    private static final Duration TICK = Duration.ofMillis(1);
    private static final int EVICTION_SECONDS = 60;

    @Parameters(
            paramLabel = "TRACE",
            description = "In Mooncake's format: timestamp, input_length, output_length and hash_ids.")
    private Path traceFile = Path.of("");

    @Option(
            names = "--python",
            description = "One that has sglang-router and vllm-router. Without it, only Envoy runs.")
    private @Nullable Path python;

    @Option(names = "--gateways", split = ",", description = "How many each entrant has, in one race after another.")
    private List<Integer> gateways = List.of(1, 4);

    @Option(
            names = "--speedup",
            description = "How much faster than real time, at most. Times are given as the trace's.")
    private double speedup = 25;

    @Option(names = "--servers", description = "Every other one runs at 0.6 of the speed.")
    private int servers = 8;

    @Option(names = "--cache", description = "The blocks of 512 tokens that a server caches.")
    private int cacheBlocks = 2000;

    @Option(names = "--load", description = "The part of the fleet's time that the prompts would take with no cache.")
    private double load = 0.6;

    @Option(names = "--api", description = "How prompts are sent: ${COMPLETION-CANDIDATES}.")
    private PromptText api = PromptText.COMPLETIONS;

    @Option(names = "--bytes-per-token", description = "English has about 4, which is more than two cores can replay.")
    private int bytesPerToken = 1;

    @Option(
            names = "--sglang",
            split = ",",
            description = "Its thresholds of cache match, absolute and relative imbalance. Each is an entrant.")
    private List<String> sglang = List.of("0.3/8/1.5", "0.1/3/1.2");

    @Option(names = "--vllm", split = ",", description = "The same for vllm-router.")
    private List<String> vllm = List.of("0.3/8/1.5", "0.1/3/1.2");

    @Option(names = "--settings", description = "More lines for Evenkeel's service file. Each is an entrant.")
    private List<String> settings = List.of("");

    private TraceClock clock = new TraceClock(speedup);

    public static void main(String[] args) {
        System.exit(new CommandLine(new PromptsBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        PromptTrace trace = PromptTrace.read(traceFile);
        double pooled = trace.hitRate(servers * cacheBlocks);
        System.out.println(format(
                "%d requests. One pooled cache would have %.1f%% of their tokens.",
                trace.requests().size(), 100 * pooled));
        int failed = 0;
        for (int count : gateways) {
            try (Lab lab = Experiment.newLab()) {
                clock = new TraceClock(speedup);
                List<Entrant> entrants = enter(lab, trace, count);
                Stopwatch watch = Stopwatch.createStarted();
                race(lab, trace, entrants);
                System.out.println(format(
                        "%nGateways: %d. It ran %.1f times as fast as real time.%n",
                        count, clock.now() * 1e3 / watch.elapsed().toMillis()));
                header(
                        "routing",
                        "hit rate",
                        "of pooled",
                        "p50 first token",
                        "p90",
                        "max/avg",
                        "router CPU a request",
                        "failed");
                for (Entrant entrant : entrants) {
                    Entrant.Result result = entrant.result();
                    row(
                            entrant.title,
                            format("%.1f%%", 100 * result.hitRate()),
                            format("%.0f%%", 100 * result.hitRate() / pooled),
                            format("%.2f s", result.p50()),
                            format("%.2f s", result.p90()),
                            format("%.2f", result.maxOverAvg()),
                            format("%.2f ms", result.cpuMillis()),
                            result.failed());
                    failed += result.failed();
                }
            }
        }
        return failed == 0 ? 0 : 1;
    }

    private List<Entrant> enter(Lab lab, PromptTrace trace, int count) {
        Server serve = Server.start(lab, "serve");
        List<Entrant> entrants = new ArrayList<>();
        entrants.add(behindEnvoy("Envoy, round robin", "strategy: round_robin", lab, serve, trace, count));
        entrants.add(
                behindEnvoy("Envoy, least request", "strategy: round_robin\npicker: p2c", lab, serve, trace, count));
        if (python != null) {
            Path interpreter = python;
            sglang.forEach(tuning -> entrants.add(behindRouter(interpreter, "sglang", tuning, lab, trace, count)));
            vllm.forEach(tuning -> entrants.add(behindRouter(interpreter, "vllm", tuning, lab, trace, count)));
        }
        String file = "affinity: prompt\nscrape: true\ninterval: " + Math.round(INTERVAL.toMillis() / speedup) + "ms\n";
        settings.forEach(more ->
                entrants.add(behindEnvoy(("Envoy, Evenkeel " + more).strip(), file + more, lab, serve, trace, count)));
        entrants.forEach(Entrant::awaitReady);
        return entrants;
    }

    private Entrant behindEnvoy(String title, String file, Lab lab, Server serve, PromptTrace trace, int count) {
        List<ModelServer> fleet = fleet(title, lab, trace);
        String service = "model-" + fleet.get(0).address.port();
        serve.configure(
                service,
                file + "\nendpoints: "
                        + Json.write(fleet.stream()
                                .map(server -> server.address.toString())
                                .toList()));
        Lab.await(service + " to be published")
                .until(() -> serve.weights(service).size() == servers);
        return new Entrant(
                title,
                api,
                service,
                fleet,
                Stream.generate(() -> Gateway.envoy(lab, serve, service))
                        .limit(count)
                        .toList());
    }

    private Entrant behindRouter(Path interpreter, String name, String tuning, Lab lab, PromptTrace trace, int count) {
        List<ModelServer> fleet = fleet(name + "-router " + tuning, lab, trace);
        List<HostPort> addresses = fleet.stream().map(server -> server.address).toList();
        boolean byTokens = name.equals("vllm");
        long cacheBytes = (long) cacheBlocks * PromptTrace.BLOCK_TOKENS * (byTokens ? Long.BYTES : bytesPerToken);
        long evictSeconds = Math.max(1, Math.round(EVICTION_SECONDS / speedup));
        return new Entrant(
                name + "-router " + tuning,
                byTokens ? PromptText.TOKENS : api,
                "localhost",
                fleet,
                Stream.generate(() -> Gateway.router(
                                lab, interpreter, name + "_router", tuning, addresses, cacheBytes, evictSeconds))
                        .limit(count)
                        .toList());
    }

    private List<ModelServer> fleet(String name, Lab lab, PromptTrace trace) {
        double[] speeds = IntStream.range(0, servers)
                .mapToDouble(i -> i % 2 == 0 ? 1 : SLOW)
                .toArray();
        double perToken =
                load * IntStream.range(0, servers).mapToDouble(i -> speeds[i]).sum() / trace.tokensPerSecond();
        return IntStream.range(0, servers)
                .mapToObj(i ->
                        new ModelServer(lab, name, i, new ModelEngine(speeds[i], perToken, cacheBlocks), trace, clock))
                .toList();
    }

    private void race(Lab lab, PromptTrace trace, List<Entrant> entrants) {
        ConnectionProvider connections = ConnectionProvider.builder("prompts")
                .maxConnections(10_000)
                .maxIdleTime(Duration.ofSeconds(10))
                .build();
        lab.own(connections::dispose);
        HttpClient http = HttpClient.create(connections);
        for (int i = 0; i < trace.requests().size(); i++) {
            Request request = trace.requests().get(i);
            Map<PromptText, byte[]> bodies = new EnumMap<>(PromptText.class);
            for (Entrant entrant : entrants) {
                if (!bodies.containsKey(entrant.api)) {
                    bodies.put(entrant.api, entrant.api.body(i, request, bytesPerToken));
                }
            }
            while (clock.now() < request.time()) {
                tick(entrants, request.time());
            }
            for (int turn = 0; turn < entrants.size(); turn++) {
                Entrant entrant = entrants.get((i + turn) % entrants.size());
                entrant.send(http, requireNonNull(bodies.get(entrant.api)), i, trace, clock);
            }
        }
        while (!entrants.stream().allMatch(Entrant::isDone)) {
            tick(entrants, Double.POSITIVE_INFINITY);
        }
    }

    private void tick(List<Entrant> entrants, double limit) {
        LockSupport.parkNanos(TICK.toNanos());
        clock.tick(limit);
        entrants.forEach(entrant -> entrant.servers.forEach(server -> server.engine.advance(clock.now())));
    }

    private static String format(String pattern, Object... figures) {
        return String.format(Locale.ROOT, pattern, figures);
    }
}
