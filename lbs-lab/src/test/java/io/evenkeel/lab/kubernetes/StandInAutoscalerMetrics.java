package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.sun.net.httpserver.HttpExchange;
import io.evenkeel.lab.harness.Lab;
import java.io.IOException;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The two APIs that the HPA controller reads, behind the real API server: pods' CPU, and external metrics. */
final class StandInAutoscalerMetrics {
    static final String RESOURCE = "metrics.k8s.io";
    static final String EXTERNAL = "external.metrics.k8s.io";

    private record Usage(int pods, int millicores) {}

    private final BiFunction<String, String, List<String>> external;
    private final Map<String, Usage> usage = new ConcurrentHashMap<>();
    private final Multiset<String> reads = ConcurrentHashMultiset.create();
    private final int port;

    /** {@code external} gives the values for a metric's name and a label selector. */
    StandInAutoscalerMetrics(Lab lab, Cluster cluster, BiFunction<String, String, List<String>> external)
            throws IOException, GeneralSecurityException {
        this.external = external;
        port = StandInServer.start(lab, cluster.nodeAuthority(), "127.0.0.1", this::serve);
    }

    int port() {
        return port;
    }

    /** Pods are named for their Deployment, with a number from 0. */
    void use(String deployment, int pods, int millicores) {
        usage.put(deployment, new Usage(pods, millicores));
    }

    /** The controller reads CPU once for each decision. */
    int reads(String deployment) {
        return reads.count(deployment);
    }

    private void serve(HttpExchange exchange) throws IOException {
        // apis, GROUP, v1beta1, namespaces, NAMESPACE, NAME
        List<String> path = Splitter.on('/')
                .omitEmptyStrings()
                .splitToList(exchange.getRequestURI().getPath());
        if (path.size() == 3) {
            answer(exchange, "APIResourceList", "v1", """
                    "groupVersion": "%s/v1beta1", "resources": []""".formatted(path.get(1)));
        } else if (path.size() == 6) {
            String selector = URLDecoder.decode(exchange.getRequestURI().getRawQuery(), UTF_8)
                    .replaceFirst(".*labelSelector=([^&]*).*", "$1");
            boolean pods = path.get(1).equals(RESOURCE);
            answer(
                    exchange,
                    pods ? "PodMetricsList" : "ExternalMetricValueList",
                    path.get(1) + "/v1beta1",
                    "\"items\": [" + (pods ? pods(selector.replace("app=", "")) : values(path.get(5), selector)) + "]");
        } else {
            StandInServer.answer(exchange, 404, "text/plain", "not found");
        }
    }

    private String pods(String deployment) {
        reads.add(deployment);
        Usage used = usage.getOrDefault(deployment, new Usage(0, 0));
        return IntStream.range(0, used.pods())
                .mapToObj(pod -> """
                        {"metadata": {"name": "%s-%d"}, "timestamp": "%s", "window": "15s",
                         "containers": [{"name": "app", "usage": {"cpu": "%dm"}}]}""".formatted(deployment, pod, Instant.now(), used.millicores()))
                .collect(Collectors.joining(","));
    }

    private String values(String metric, String selector) {
        return external.apply(metric, selector).stream()
                .map(value -> """
                        {"metricName": "%s", "timestamp": "%s", "value": "%s"}""".formatted(metric, Instant.now(), value))
                .collect(Collectors.joining(","));
    }

    private static void answer(HttpExchange exchange, String kind, String version, String rest) throws IOException {
        StandInServer.answer(exchange, 200, "application/json", """
                {"kind": "%s", "apiVersion": "%s", %s}""".formatted(kind, version, rest));
    }
}
