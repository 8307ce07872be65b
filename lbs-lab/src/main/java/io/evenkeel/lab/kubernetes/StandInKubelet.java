package io.evenkeel.lab.kubernetes;

import com.sun.net.httpserver.HttpExchange;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewBuilder;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatus;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;

/**
 * A Node, and what its kubelet would serve at {@code /metrics/resource}. As the kubelet does, it has the API server review each
 * token, and whether its user may get {@code nodes/metrics}. As cAdvisor does, it samples each pod on a timer of its own, which
 * waits from one to two intervals, and serves the last sample with its time.
 */
final class StandInKubelet {
    static final Duration USUAL_INTERVAL = Duration.ofSeconds(10);

    record PodSample(String namespace, String pod, double seconds, long at) {}

    private final KubernetesClient admin;
    private final String node;
    private final Duration interval;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Map<List<String>, PodSample> samples = new ConcurrentHashMap<>();
    private final Map<String, Integer> verdicts = new ConcurrentHashMap<>();
    private final AtomicInteger requests = new AtomicInteger();
    private final Random random;

    /** Its certificate is from {@code issuer}, for {@code certifiedName}. */
    StandInKubelet(Lab lab, Cluster cluster, String node, Authority issuer, String certifiedName, Duration interval)
            throws IOException, GeneralSecurityException {
        this.admin = cluster.admin();
        this.node = node;
        this.interval = interval;
        random = new Random(node.hashCode());
        lab.own(timer::shutdownNow);
        cluster.apply("""
                apiVersion: v1
                kind: Node
                metadata: {name: %s}
                status:
                  addresses: [{type: Hostname, address: localhost}, {type: InternalIP, address: 127.0.0.1}]
                  daemonEndpoints: {kubeletEndpoint: {Port: %d}}
                """.formatted(node, StandInServer.start(lab, issuer, certifiedName, this::serve)));
    }

    String node() {
        return node;
    }

    /** {@code seconds} is the CPU time that the pod has used so far. */
    void run(String namespace, String pod, DoubleSupplier seconds) {
        samples.put(
                List.of(namespace, pod),
                new PodSample(namespace, pod, seconds.getAsDouble(), System.currentTimeMillis()));
        long wait = (long) (interval.toMillis() * (1 + random.nextDouble()));
        var unused = timer.schedule(() -> run(namespace, pod, seconds), wait, TimeUnit.MILLISECONDS);
    }

    Collection<PodSample> samples() {
        return samples.values();
    }

    /** Those that came after a handshake, and so could have had a token. */
    int requests() {
        return requests.get();
    }

    private void serve(HttpExchange exchange) throws IOException {
        requests.incrementAndGet();
        String header = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
        int status = verdicts.computeIfAbsent(header.replaceFirst("^Bearer ", ""), this::review);
        if (status == 200 && exchange.getRequestURI().getPath().equals("/metrics/resource")) {
            StandInServer.answer(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", page());
        } else {
            StandInServer.answer(exchange, status == 200 ? 404 : status, "text/plain", "refused");
        }
    }

    private int review(String token) {
        TokenReviewStatus who = admin.tokenReviews()
                .create(new TokenReviewBuilder()
                        .withNewSpec()
                        .withToken(token)
                        .endSpec()
                        .build())
                .getStatus();
        if (!Boolean.TRUE.equals(who.getAuthenticated())) {
            return 401;
        }
        var question = new SubjectAccessReviewBuilder()
                .withNewSpec()
                .withUser(who.getUser().getUsername())
                .withGroups(who.getUser().getGroups())
                .withNewResourceAttributes()
                .withVerb("get")
                .withVersion("v1")
                .withResource("nodes")
                .withSubresource("metrics")
                .withName(node)
                .endResourceAttributes()
                .endSpec()
                .build();
        return admin.authorization()
                        .v1()
                        .subjectAccessReview()
                        .create(question)
                        .getStatus()
                        .getAllowed()
                ? 200
                : 403;
    }

    private String page() {
        return family("container_cpu_usage_seconds_total", "container=\"app\",")
                + "# TYPE node_cpu_usage_seconds_total counter\nnode_cpu_usage_seconds_total 1.2345678e+06 "
                + System.currentTimeMillis() + "\n"
                + family("pod_cpu_usage_seconds_total", "")
                + "# TYPE resource_scrape_error gauge\nresource_scrape_error 0\n";
    }

    private String family(String metric, String labels) {
        return samples().stream()
                .map(sample -> "%s{%snamespace=\"%s\",pod=\"%s\"} %s %s\n"
                        .formatted(metric, labels, sample.namespace, sample.pod, sample.seconds, sample.at))
                .collect(Collectors.joining(
                        "", "# HELP %1$s [STABLE] CPU time\n# TYPE %1$s counter\n".formatted(metric), ""));
    }
}
