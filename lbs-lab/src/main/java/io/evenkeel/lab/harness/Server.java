package io.evenkeel.lab.harness;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A running role of the product. Its ports and folders stay the same across restarts. */
public final class Server {
    private static final Map<String, List<String>> PLACES = Map.of(
            "serve", List.of("--xds", "--reports", "--http", "--config", "--data"),
            "worker", List.of("--xds", "--reports", "--http"),
            "proxy", List.of("--reports", "--http"),
            "aggregator", List.of("--http", "--config"));

    private final Lab lab;
    private final List<String> arguments;
    private final List<String> javaOptions;
    private final Program program;
    private final Consumer<String> configured;

    private Server(Lab lab, Path launcher, List<String> javaOptions, List<String> arguments) {
        this.javaOptions = javaOptions;
        this.lab = lab;
        this.arguments = arguments;
        this.program = Product.start(lab, launcher, arguments, javaOptions.toArray(String[]::new));
        this.configured = service -> {};
    }

    private Server(Server same, Consumer<String> configured) {
        this.javaOptions = same.javaOptions;
        this.lab = same.lab;
        this.arguments = same.arguments;
        this.program = same.program;
        this.configured = configured;
    }

    /** The same process, for a user whose services must be known: it is told of each that {@link #configure} is given. */
    Server notingServices(Consumer<String> configured) {
        return new Server(this, configured);
    }

    /** Starts a role and waits until it is ready. Listeners and folders that the flags do not name get fresh ones. */
    public static Server start(Lab lab, String role, String... flags) {
        return launch(lab, role, flags).awaitReady();
    }

    /** Like {@link #start}, without waiting: to start several at once, or one that should fail. */
    public static Server launch(Lab lab, String role, String... flags) {
        return launch(lab, List.of(), role, flags);
    }

    public static Server launch(Lab lab, List<String> javaOptions, String role, String... flags) {
        return launch(lab, Product.LAUNCHER, javaOptions, role, flags);
    }

    /** A role of another build, such as the released one. Its {@link #twin} is of this build, and so upgrades it. */
    public static Server launchFrom(Lab lab, Path launcher, String role, String... flags) {
        return launch(lab, launcher, List.of(), role, flags);
    }

    private static Server launch(Lab lab, Path launcher, List<String> javaOptions, String role, String... flags) {
        List<String> arguments = new ArrayList<>(List.of(role));
        arguments.addAll(List.of(flags));
        for (String flag : PLACES.getOrDefault(role, List.of())) {
            if (!arguments.contains(flag)) {
                boolean folder = flag.equals("--config") || flag.equals("--data");
                arguments.add(flag);
                arguments.add((folder ? newFolder(lab, flag.substring(2)) : Ports.free()).toString());
            }
        }
        return new Server(lab, launcher, javaOptions, arguments);
    }

    @CanIgnoreReturnValue
    public Server awaitReady() {
        Lab.await(arguments.get(0) + " to be ready")
                .ignoreException(UncheckedIOException.class)
                .until(() -> {
                    program.requireAlive();
                    return Http.get(http(), "/readyz").statusCode() == 200;
                });
        return this;
    }

    /** Kills the process if it still lives, starts it again and waits until it is ready. */
    public void restart() {
        program.restart();
        awaitReady();
    }

    /** Starts the same command beside this one, without waiting. */
    public Server twin() {
        return new Server(lab, Product.LAUNCHER, javaOptions, arguments);
    }

    /** Starts a {@link #twin} of this one, which must have {@code --takeover}, and waits for this one to exit 0. */
    @CanIgnoreReturnValue
    public Server handOver() {
        Server successor = twin();
        Lab.await(arguments.get(0) + " to be replaced").until(() -> {
            successor.program.requireAlive();
            return !program.process().isAlive();
        });
        if (program.awaitExit() != 0) {
            program.requireAlive();
        }
        return successor;
    }

    public Program program() {
        return program;
    }

    public HostPort xds() {
        return HostPort.parse("--xds", flag("--xds"));
    }

    /** Only if it was given {@code --dns}. */
    public HostPort dns() {
        return HostPort.parse("--dns", flag("--dns"));
    }

    public HostPort reports() {
        return HostPort.parse("--reports", flag("--reports"));
    }

    public HostPort http() {
        return HostPort.parse("--http", flag("--http"));
    }

    /** The value that the role was given for a flag. */
    public String flag(String name) {
        if (!arguments.contains(name)) {
            throw new IllegalArgumentException(arguments + " has no " + name);
        }
        return arguments.get(arguments.indexOf(name) + 1);
    }

    /** Puts a service's file in the role's {@code --config} folder, in one step. */
    public void configure(String service, String yaml) {
        configured.accept(service);
        try {
            Path file = Path.of(flag("--config"), service + ".yaml");
            Files.move(lab.newFile(service + ".yaml", yaml), file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Posts reports, each a map or a record, and requires that they are accepted. */
    public void report(List<?> reports) {
        Http.body(Http.post(http(), "/v1/reports", Json.write(reports)), 202);
    }

    /** The published routing table, unless the service is unknown. */
    public Optional<JsonNode> table(String service) {
        var response = Http.get(http(), "/v1/services/" + service);
        return response.statusCode() == 404 ? Optional.empty() : Optional.of(Http.json(Http.body(response, 200)));
    }

    /** The published weight of each address. It is empty for an unknown service. */
    public Map<String, Integer> weights(String service) {
        Map<String, Integer> weights = new HashMap<>();
        table(service)
                .ifPresent(table -> table.path("endpoints")
                        .forEach(endpoint -> weights.put(
                                endpoint.path("address").asText(),
                                endpoint.path("weight").asInt())));
        return weights;
    }

    /** The value of one series of {@code /metrics}, named as it is there, with its labels. It is 0 if absent. */
    public double metric(String series) {
        return metric(Http.body(Http.get(http(), "/metrics"), 200), series);
    }

    public static double metric(String page, String series) {
        return page.lines()
                .filter(line -> line.startsWith(series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .sum();
    }

    private static Path newFolder(Lab lab, String name) {
        try {
            return Files.createDirectory(lab.newPath(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
