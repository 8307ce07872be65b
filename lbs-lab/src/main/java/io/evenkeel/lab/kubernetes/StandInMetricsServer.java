package io.evenkeel.lab.kubernetes;

import com.sun.net.httpserver.HttpExchange;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.kubernetes.StandInKubelet.PodSample;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * The metrics API, behind the real API server, which checks each caller's rights. As metrics-server does, it reads every kubelet
 * at its resolution, and serves the rate between a pod's last two distinct samples, in nanocores, with the time in seconds.
 */
final class StandInMetricsServer {
    static final Duration USUAL_RESOLUTION = Duration.ofSeconds(15);

    private static final String ROOT = "/apis/metrics.k8s.io/v1beta1";

    private record Span(PodSample from, PodSample to) {}

    private final Map<List<String>, Span> spans = new ConcurrentHashMap<>();

    private StandInMetricsServer() {}

    static void install(Lab lab, Cluster cluster, List<StandInKubelet> kubelets, Duration resolution)
            throws IOException, GeneralSecurityException {
        StandInMetricsServer server = new StandInMetricsServer();
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        lab.own(timer::shutdownNow);
        var unused = timer.scheduleAtFixedRate(
                () -> kubelets.forEach(kubelet -> kubelet.samples().forEach(server::store)),
                0,
                resolution.toMillis(),
                TimeUnit.MILLISECONDS);
        cluster.aggregate(
                "metrics.k8s.io", StandInServer.start(lab, cluster.nodeAuthority(), "127.0.0.1", server::serve));
    }

    private void store(PodSample sample) {
        spans.merge(
                List.of(sample.namespace(), sample.pod()),
                new Span(sample, sample),
                (known, next) -> sample.at() > known.to.at() ? new Span(known.to, sample) : known);
    }

    private void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        if (path.equals(ROOT)) {
            StandInServer.answer(exchange, 200, "application/json", """
                    {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "metrics.k8s.io/v1beta1", "resources":
                      [{"name": "pods", "namespaced": true, "kind": "PodMetrics", "verbs": ["get", "list"]}]}""");
        } else if (path.startsWith(ROOT + "/namespaces/")) {
            String items = spans.values().stream()
                    .filter(span -> span.to.at() > span.from.at() && path.endsWith("/" + span.to.namespace() + "/pods"))
                    .map(StandInMetricsServer::item)
                    .collect(Collectors.joining(","));
            StandInServer.answer(exchange, 200, "application/json", """
                    {"kind": "PodMetricsList", "apiVersion": "metrics.k8s.io/v1beta1", "metadata": {}, "items": [%s]}
                    """.formatted(items));
        } else {
            StandInServer.answer(exchange, 404, "text/plain", "not found");
        }
    }

    private static String item(Span span) {
        double window = (span.to.at() - span.from.at()) / 1e3;
        return """
                {"metadata": {"name": "%s", "namespace": "%s"}, "timestamp": "%s", "window": "%ss",
                 "containers": [{"name": "app", "usage": {"cpu": "%sn", "memory": "1024Ki"}}]}
                """.formatted(
                        span.to.pod(),
                        span.to.namespace(),
                        Instant.ofEpochSecond(span.to.at() / 1000),
                        window,
                        Math.round((span.to.seconds() - span.from.seconds()) / window * 1e9));
    }
}
