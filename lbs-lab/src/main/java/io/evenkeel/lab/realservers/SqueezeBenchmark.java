package io.evenkeel.lab.realservers;

import static io.evenkeel.lab.performance.Experiment.header;
import static io.evenkeel.lab.performance.Experiment.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import com.google.common.io.Resources;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Squeezes a real server through Envoy, and compares the limit with the most that the server answers when it is flooded
 * directly. It exits 1 if they are over 10% apart, or if a thousandth of the requests failed.
 */
@Command(name = "squeeze", mixinStandardHelpOptions = true)
public final class SqueezeBenchmark implements Callable<Integer> {
    private static final String SERVICE = "squeezed";
    private static final int POOL = 16;

    enum Kind {
        /** Gunicorn with one worker, which burns CPU. An agent reports that. */
        CPU(2, 0.6, 10, "app.py"),
        /** Gunicorn with a pool of threads, which wait. Nothing but Envoy measures it. */
        THREADS(3, 0.55, 125, "pooled.py"),
        /** Node with a pool and a short queue, which refuses the rest. Nothing but Envoy measures it. */
        SHEDDING(3, 0.55, 125, "shedding.js");

        final int servers;
        final double busy;
        final int costMillis;
        final String source;

        Kind(int servers, double busy, int costMillis, String source) {
            this.servers = servers;
            this.busy = busy;
            this.costMillis = costMillis;
            this.source = source;
        }
    }

    @Parameters(description = "${COMPLETION-CANDIDATES}")
    private Kind kind = Kind.THREADS;

    @Option(names = "--interval", description = "The service's. Default: ${DEFAULT-VALUE}.")
    private String interval = "1s";

    @Option(names = "--even", description = "Space requests evenly. By default they arrive at random.")
    private boolean even;

    public static void main(String[] args) {
        System.exit(new CommandLine(new SqueezeBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        try (Lab lab = Experiment.newLab()) {
            return run(lab) ? 0 : 1;
        }
    }

    private boolean run(Lab lab) throws IOException {
        Server serve = Server.start(lab, "serve");
        List<HostPort> servers = new ArrayList<>();
        for (int i = 0; i < kind.servers; i++) {
            servers.add(start(lab, serve));
        }
        serve.configure(
                SERVICE,
                "interval: " + interval + "\nslow_start: 0\nendpoints: "
                        + servers.stream().map(HostPort::toString).collect(joining("', '", "['", "']")));
        Envoy envoy = Envoy.start(lab, serve.xds());
        Lab.await("Envoy to have the service")
                .until(() -> envoy.stat("cluster." + SERVICE + ".membership_total") == kind.servers);
        double most = Load.flood(servers.get(0), kind == Kind.CPU ? 3 : POOL + POOL / 2, Duration.ofSeconds(5));

        int rate = (int) (kind.busy * kind.servers * most);
        Load load = lab.own(
                even ? new Load(envoy.address(), SERVICE, rate) : Load.atRandom(envoy.address(), SERVICE, rate));
        Lab.await("the service to be calm under traffic")
                .during(Duration.ofSeconds(12))
                .until(() -> {
                    JsonNode shown = get(serve, "/v1/status/" + SERVICE);
                    // One second's count of random arrivals is often far below their rate.
                    return shown.at("/endpoints/0/rps").asDouble() > 0.3 * rate / kind.servers
                            && shown.path("trouble_details").isEmpty();
                });
        var unused = load.takeFailed();
        Stopwatch time = Stopwatch.createStarted();
        int status = Evenkeel.commandLine(Map.of())
                .execute("squeeze", SERVICE, servers.get(0).toString(), "--http=" + serve.http());
        double seconds = time.elapsed().toMillis() / 1e3;
        long failed = load.takeFailed();

        System.out.println();
        JsonNode limit = get(serve, "/v1/services/" + SERVICE + "/squeeze").path("limit");
        double found = limit.path("rps").asDouble();
        header("server", "answers at most", "limit found", "sign", "failed", "took");
        row(
                kind,
                "%.1f/s".formatted(most),
                "%.1f/s (%.2f)".formatted(found, found / most),
                limit.path("sign").asText(),
                "%d of %.0f".formatted(failed, rate * seconds),
                "%.0f s".formatted(seconds));
        if (limit.isObject()) {
            Lab.await("capacity to plan with the limit")
                    .until(() -> get(serve, "/v1/capacity/" + SERVICE).hasNonNull("endpoints_needed"));
        }
        System.out.println("\n"
                + Product.runHere("capacity", SERVICE, "--http=" + serve.http()).out());
        return status == 0 && Math.abs(found / most - 1) <= 0.1 && failed < 0.001 * rate * seconds;
    }

    private HostPort start(Lab lab, Server serve) throws IOException {
        HostPort address = Ports.free();
        Path source = lab.newFile(
                kind.source, Resources.toString(Resources.getResource(WebServer.class, kind.source), UTF_8));
        Map<String, String> environment = Map.of(
                "HOST", address.host(),
                "PORT", String.valueOf(address.port()),
                "COST_MS", String.valueOf(kind.costMillis),
                "POOL", String.valueOf(POOL),
                "FAULT_FILE", lab.newPath("fault").toString());
        Program server = lab.start(
                "server",
                environment,
                kind == Kind.SHEDDING
                        ? List.of("node", source.toString())
                        : List.of(
                                "gunicorn",
                                "--bind=" + address,
                                "--threads=" + (kind == Kind.CPU ? 1 : POOL),
                                "--keep-alive=600",
                                MoreFiles.getNameWithoutExtension(source)));
        Lab.await("a server to answer")
                .ignoreException(UncheckedIOException.class)
                .until(() -> Http.get(address, "/").statusCode() == 200);
        // Gunicorn's worker would outlive its master.
        List<ProcessHandle> workers = ProcessHandle.of(server.pid()).stream()
                .flatMap(ProcessHandle::descendants)
                .toList();
        lab.own(() -> {
            server.kill();
            workers.forEach(ProcessHandle::destroyForcibly);
        });
        if (kind == Kind.CPU) {
            Product.start(
                    lab,
                    List.of(
                            "agent",
                            "--reports=" + serve.reports(),
                            "--service=" + SERVICE,
                            "--address=" + address,
                            "--pid-file=" + lab.newFile("pid", server.pid() + "\n"),
                            "--cores=1",
                            "--interval=" + interval));
        }
        return address;
    }

    private static JsonNode get(Server serve, String path) {
        return Http.json(Http.get(serve.http(), path).body());
    }
}
