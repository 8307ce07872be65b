package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.control.simulation.Autoscaling;
import io.evenkeel.control.simulation.ModelAutoscaler;
import io.evenkeel.lab.deploy.AutoscaleRecipes;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.IOException;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The recipes of {@code deploy/autoscale}, from a real server through a real Prometheus to Kubernetes' own HPA controller. KEDA, the
 * Prometheus adapter and metrics-server are stand-ins. Pods stay as the test makes them, so the CPU that they use is a fixed demand.
 */
@ExtendWith({LabExtension.class, InOwnNetwork.class})
final class AutoscaleIT {
    private static final String SERVICE = "cart.default";
    private static final String BY_HPA = "by-hpa";
    private static final String BY_KEDA = "by-keda";
    private static final int PODS = 10;
    private static final int MODEL_TARGET = 50;

    /** Pods of one core, of which those that are ready use {@code millicores} each. */
    private record Case(String name, int ready, int starting, int millicores) {}

    private static final List<Case> MODEL_CASES = List.of(
            new Case("just-within-tolerance", 6, 0, 549),
            new Case("over-tolerance", 6, 0, 560),
            new Case("under-tolerance", 12, 0, 449),
            new Case("enough-are-starting", 4, 2, 800),
            new Case("too-few-are-starting", 4, 1, 950),
            new Case("idle-while-starting", 4, 2, 200));

    private final HostPort prometheus = Ports.free();
    private Cluster cluster;
    private StandInAutoscalerMetrics metrics;

    @Test
    void podsAreRemovedOnlyWhileEvenkeelKnowsAndTheSimulatorsAutoscalerAgreesWithTheRealOne(Lab lab)
            throws IOException, GeneralSecurityException {
        Server server = Server.launch(lab, "serve");
        startPrometheus(lab, server);
        cluster = new Cluster(lab);
        cluster.startControllers("horizontal-pod-autoscaler-controller");
        metrics = new StandInAutoscalerMetrics(
                lab,
                cluster,
                (metric, selector) -> query(
                        metric.equals("keda")
                                ? AutoscaleRecipes.kedaQuery()
                                : AutoscaleRecipes.adapterQuery(selector)));
        cluster.aggregate(StandInAutoscalerMetrics.RESOURCE, metrics.port());
        cluster.aggregate(StandInAutoscalerMetrics.EXTERNAL, metrics.port());
        deploy(new Case(BY_HPA, PODS, 0, 230));
        deploy(new Case(BY_KEDA, PODS, 0, 230));
        autoscale(BY_HPA, AutoscaleRecipes.read("hpa.yaml").get("spec"));
        autoscale(BY_KEDA, asKedaWould(AutoscaleRecipes.read("keda.yaml").get("spec")));
        MODEL_CASES.forEach(this::deployOnCpuAlone);

        // The CPU asks for four pods, but Evenkeel has never heard of the service.
        assertTheyHoldAt(PODS, PODS);

        server.awaitReady().configure(SERVICE, "{interval: 500ms, capacity: {window: 5m}}");
        whileReporting(server, "a tenth to go", () -> replicas(BY_HPA) < PODS && replicas(BY_KEDA) < PODS);
        assertThat(List.of(replicas(BY_HPA), replicas(BY_KEDA))).containsOnly(PODS - 1);
        List.of(BY_HPA, BY_KEDA).forEach(this::liftRateLimit);
        // Four endpoints at 80% are five at 70%, and one more in case of a loss.
        whileReporting(server, "the rest to go", () -> replicas(BY_HPA) == 4 && replicas(BY_KEDA) == 7);
        assertThat(query(AutoscaleRecipes.kedaQuery())).containsExactly("6");

        server.program().kill();
        Lab.await("a scrape to fail")
                .until(() -> query(AutoscaleRecipes.kedaQuery()).isEmpty());
        awaitDecisions(BY_HPA, BY_KEDA);
        useCpu(50);
        assertTheyHoldAt(4, 7);
        useCpu(950);
        Lab.await("both to grow").until(() -> replicas(BY_HPA) > 4 && replicas(BY_KEDA) > 7);

        assertThat(MODEL_CASES).allSatisfy(each -> {
            awaitDecisions(each.name());
            assertThat(replicas(each.name())).as(each.name()).isEqualTo(modelled(each));
        });
    }

    private static int modelled(Case each) {
        ModelAutoscaler model = new ModelAutoscaler(
                new Autoscaling(1, 1, 100, 0.1, 0, 0), MODEL_TARGET, each.ready() + each.starting());
        model.decide(1, each.ready(), each.ready() * each.millicores() / 1e3);
        return model.replicas();
    }

    private void assertTheyHoldAt(int byHpa, int byKeda) {
        awaitDecisions(BY_HPA, BY_KEDA);
        for (String name : List.of(BY_HPA, BY_KEDA)) {
            Lab.await(name + " to miss its metric")
                    .until(() -> cluster.admin().raw(hpaPath(name)).contains("FailedGetExternalMetric"));
        }
        assertThat(List.of(replicas(BY_HPA), replicas(BY_KEDA))).containsExactly(byHpa, byKeda);
    }

    /** Until each has made a whole decision that began after this call. */
    private void awaitDecisions(String... names) {
        List<String> all = List.of(names);
        List<Integer> before = all.stream().map(metrics::reads).toList();
        Lab.await("decisions on " + all)
                .until(() ->
                        IntStream.range(0, all.size()).allMatch(i -> metrics.reads(all.get(i)) >= before.get(i) + 2));
    }

    private void whileReporting(Server server, String what, BooleanSupplier done) {
        Lab.await(what).pollInterval(Duration.ofMillis(250)).until(() -> {
            server.report(IntStream.rangeClosed(1, 4)
                    .mapToObj(i -> Map.of("service", SERVICE, "address", "10.0.0." + i + ":80", "cpu", 0.8, "rps", 100))
                    .toList());
            return done.getAsBoolean();
        });
    }

    private void useCpu(int millicores) {
        List.of(BY_HPA, BY_KEDA).forEach(name -> metrics.use(name, PODS, millicores));
    }

    private int replicas(String name) {
        return cluster.admin()
                .apps()
                .deployments()
                .inNamespace("default")
                .withName(name)
                .get()
                .getSpec()
                .getReplicas();
    }

    /** The HPA that KEDA makes of a ScaledObject. It makes an empty result an error only if it is told to. */
    private static JsonNode asKedaWould(JsonNode spec) {
        assertThat(spec.has("fallback")).isFalse();
        assertThat(spec.at("/triggers/0/metadata/ignoreNullValues").asText()).isEqualTo("false");
        return Http.json("""
                {"minReplicas": %s, "maxReplicas": %s, "behavior": %s, "metrics": [
                  {"type": "External", "external": {"metric": {"name": "keda", "selector": {"matchLabels": {"of": "cart"}}},
                                                    "target": {"type": %s, "averageValue": %s}}},
                  {"type": "Resource", "resource": {"name": "cpu", "target": {"type": %s, "averageUtilization": %d}}}]}
                """.formatted(
                        spec.get("minReplicaCount"),
                        spec.get("maxReplicaCount"),
                        spec.at("/advanced/horizontalPodAutoscalerConfig/behavior"),
                        spec.at("/triggers/0/metricType"),
                        spec.at("/triggers/0/metadata/threshold"),
                        spec.at("/triggers/1/metricType"),
                        spec.at("/triggers/1/metadata/value").asInt()));
    }

    private void deployOnCpuAlone(Case each) {
        deploy(each);
        autoscale(each.name(), Http.json("""
                {"maxReplicas": 100, "metrics": [{"type": "Resource",
                  "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": %d}}}]}
                """.formatted(MODEL_TARGET)));
    }

    private void autoscale(String name, JsonNode spec) {
        ((ObjectNode) spec)
                .putObject("scaleTargetRef")
                .put("apiVersion", "apps/v1")
                .put("kind", "Deployment")
                .put("name", name);
        cluster.apply("""
                {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
                 "metadata": {"name": "%s", "namespace": "default"}, "spec": %s}""".formatted(name, spec));
    }

    /** The limit would hide a removal that should not happen, and make the others take minutes. */
    private void liftRateLimit(String name) {
        cluster.admin()
                .autoscaling()
                .v2()
                .horizontalPodAutoscalers()
                .inNamespace("default")
                .withName(name)
                .patch(PatchContext.of(PatchType.JSON_MERGE), """
                {"spec": {"behavior": {"scaleDown": {"policies": [{"type": "Percent", "value": 100, "periodSeconds": 1}]}}}}""");
    }

    private void deploy(Case each) {
        int replicas = each.ready() + each.starting();
        String containers = "containers: [{name: app, image: app, resources: {requests: {cpu: '1'}}}]";
        cluster.apply("""
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: %1$s, namespace: default}
                spec:
                  replicas: %2$d
                  selector: {matchLabels: {app: %1$s}}
                  template: {metadata: {labels: {app: %1$s}}, spec: {%3$s}}
                """.formatted(each.name(), replicas, containers));
        cluster.admin()
                .apps()
                .deployments()
                .inNamespace("default")
                .withName(each.name())
                .subresource("status")
                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\": {\"replicas\": " + replicas + "}}");
        for (int pod = 0; pod < replicas; pod++) {
            cluster.apply("""
                    apiVersion: v1
                    kind: Pod
                    metadata: {name: %1$s-%2$d, namespace: default, labels: {app: %1$s}}
                    spec: {%3$s}
                    """.formatted(each.name(), pod, containers));
            if (pod < each.ready()) {
                cluster.admin()
                        .pods()
                        .inNamespace("default")
                        .withName(each.name() + "-" + pod)
                        .subresource("status")
                        .patch(PatchContext.of(PatchType.JSON_MERGE), """
                        {"status": {"phase": "Running", "startTime": "2020-01-01T00:00:00Z",
                                    "conditions": [{"type": "Ready", "status": "True"}]}}""");
            }
        }
        metrics.use(each.name(), each.ready(), each.millicores());
    }

    private static String hpaPath(String name) {
        return "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/" + name;
    }

    private void startPrometheus(Lab lab, Server server) {
        Tools.start(
                lab,
                List.of(
                        Peer.PROMETHEUS.program(),
                        "--web.listen-address=" + prometheus,
                        "--storage.tsdb.path=" + lab.newPath("tsdb"),
                        "--config.file=" + lab.newFile("prometheus.yaml", """
                                global: {scrape_interval: 1s}
                                scrape_configs: [{job_name: evenkeel, static_configs: [{targets: ['%s']}]}]
                                """.formatted(server.http()))));
    }

    private List<String> query(String query) {
        return Http.json(Http.body(Http.get(prometheus, "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8)), 200))
                .findValues("value")
                .stream()
                .map(sample -> sample.get(1).asText())
                .toList();
    }
}
