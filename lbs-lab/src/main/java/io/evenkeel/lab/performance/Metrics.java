package io.evenkeel.lab.performance;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;

/** One scrape of a server's {@code /metrics}. */
record Metrics(List<String> lines) {
    static Metrics of(Server server) {
        return of(server.http());
    }

    static Metrics of(HostPort http) {
        return new Metrics(Http.body(Http.get(http, "/metrics"), 200).lines().toList());
    }

    /** The sum of a metric's series that have all of the labels, each written like {@code outcome="written"}. */
    double sum(String name, String... labels) {
        return lines.stream()
                .filter(line -> line.startsWith(name + " ") || line.startsWith(name + "{"))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Double::sum)
                .orElseThrow(() -> new NoSuchElementException("no metric " + name + Arrays.toString(labels)));
    }

    double since(Metrics before, String name, String... labels) {
        return sum(name, labels) - before.sum(name, labels);
    }

    /** Waits until a worker has this many endpoints in rotation. Until it has any, the metric is missing. */
    static void awaitEndpoints(Server worker, int endpoints) {
        Lab.await(endpoints + " endpoints to register")
                .pollInterval(Duration.ofSeconds(1))
                .ignoreException(NoSuchElementException.class)
                .until(() -> of(worker).sum("evenkeel_endpoints") >= endpoints);
    }
}
