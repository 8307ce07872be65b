package io.evenkeel.lab.kubernetes;

import static io.evenkeel.lab.kubernetes.Workload.State.READY;
import static io.evenkeel.lab.kubernetes.Workload.State.STARTING;
import static io.evenkeel.lab.kubernetes.Workload.State.STOPPED;
import static io.evenkeel.lab.kubernetes.Workload.State.TERMINATING;
import static io.evenkeel.lab.kubernetes.Workload.endpoint;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Sets;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.app.cli.role.RoleCommand;
import io.evenkeel.app.server.KubernetesOptions;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.sources.OptIns;
import io.evenkeel.sources.OptIns.Verdict;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.evenkeel.transport.process.Lifetime;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** One API server and one {@code serve}, under the shipped RBAC. Each test leaves both running. */
@ExtendWith({LabExtension.class, InOwnNetwork.class})
final class KubernetesIT {
    private static final Map<String, Integer> UNNAMED = Map.of("", 8080);
    private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);
    private static final Endpoint A = endpoint("a", "10.0.0.1", READY);
    private static final Endpoint B = endpoint("b", "10.0.0.2", READY);
    private static final AtomicInteger NAMESPACES = new AtomicInteger();

    private static Lab shared;
    private static Cluster cluster;
    private static Server server;

    private final String namespace = "test-" + NAMESPACES.incrementAndGet();

    /** Asking for a lab has the suite's class archive made, before any product starts. */
    @BeforeEach
    void start(Lab unused) throws IOException {
        if (server == null) {
            Path labs = Files.createDirectories(Path.of(System.getProperty("evenkeel.labs", "target/labs")));
            stop();
            shared = new Lab(Files.createTempDirectory(labs, "kubernetes-"));
            cluster = new Cluster(shared);
            server = Server.start(shared, "serve", "--kubeconfig=" + cluster.kubeconfig());
        }
        cluster.createNamespace(namespace);
    }

    @AfterAll
    static void stop() throws IOException {
        if (shared != null) {
            shared.close();
        }
    }

    @Test
    void anEndpointHasItsPodsNameZoneAndLabelsAndOtherChangesOfThePodWriteNothing() {
        Workload cart = annotated("cart", A);
        cart.createPod("a", Map.of("shard", "3"));
        awaitShard(cart, "3");
        JsonNode before = table(cart);
        assertThat(before.at("/endpoints/0/hostname").asText()).isEqualTo("a");
        assertThat(before.at("/endpoints/0/zone").asText()).isEqualTo("zone-a");

        cart.pod("a").patch(MERGE, "{\"metadata\": {\"annotations\": {\"note\": \"x\"}}}");
        cart.pod("a").subresource("status").patch(MERGE, "{\"status\": {\"phase\": \"Running\"}}");
        cart.writeSlice("a", UNNAMED, List.of(A, endpoint("b", "10.0.0.2", STARTING)));
        awaitCaughtUp("marker");
        assertThat(table(cart).path("version")).isEqualTo(before.path("version"));

        cart.pod("a").patch(MERGE, "{\"metadata\": {\"labels\": {\"shard\": \"4\"}}}");
        awaitShard(cart, "4");
    }

    @Test
    void aNewPodOfTheSameNameAndAddressStartsSlowly() {
        Endpoint[] pods = IntStream.rangeClosed(1, 6)
                .mapToObj(n -> withUid(endpoint("web-" + n, "10.0.0." + n, READY), "first-" + n))
                .toArray(Endpoint[]::new);
        Workload cart = annotated("cart", pods);
        assertThat(table(cart).findValuesAsText("state")).containsOnly("active");

        pods[0] = withUid(pods[0], "second-1");
        cart.writeSlice("a", UNNAMED, List.of(pods));

        Lab.await("a slow start").untilAsserted(() -> {
            JsonNode table = table(cart);
            assertThat(table.findValuesAsText("state")).startsWith("warming").containsOnlyOnce("warming");
            assertThat(table.at("/endpoints/0/weight").asInt())
                    .isLessThan(table.at("/endpoints/1/weight").asInt());
        });
    }

    @Test
    void aDrainEndsWhenItsPodIsDeletedOrItsAddressGoesToAnother() {
        Endpoint kept = withUid(endpoint("c", "10.0.0.3", READY), "c");
        Workload cart = annotated("cart", withUid(A, "a"), withUid(B, "b"), kept);
        cart.createPod("a", Map.of());
        cart.createPod("b", Map.of("shard", "1"));
        Lab.await("the pods").until(() -> table(cart).at("/endpoints/1/labels").has("shard"));
        for (String address : List.of("10.0.0.1:8080", "10.0.0.2:8080")) {
            Http.body(
                    Http.call("PUT", server.http(), "/v1/services/" + cart.annotatedName() + "/drains/" + address),
                    200);
        }
        Lab.await("the drains").until(() -> table(cart).path("drained").size() == 2);

        cart.writeSlice("a", UNNAMED, List.of(withUid(endpoint("d", "10.0.0.1", READY), "d"), kept));
        Lab.await("the new pod to get traffic")
                .until(() -> server.weights(cart.annotatedName()).get("10.0.0.1:8080") > 0);
        assertThat(table(cart).path("drained")).hasSize(1);

        cart.pod("b").withGracePeriod(0).delete();
        Lab.await("the other drain to end").until(() -> !table(cart).has("drained"));
    }

    @Test
    void theTableGoesWithTheAnnotationOrTheServiceButNotWithTheLastPod() {
        Workload cart = annotated("cart", A);
        cart.writeSlice("a", UNNAMED, List.of());
        awaitAddresses(cart.annotatedName());
        cart.writeSlice("a", UNNAMED, List.of(B));
        awaitAddresses(cart.annotatedName(), "10.0.0.2:8080");

        cart.service().patch(MERGE, "{\"metadata\": {\"annotations\": null}}");
        awaitGone(cart);
        cart.annotate("true");
        awaitAddresses(cart.annotatedName(), "10.0.0.2:8080");
        cart.service().delete();
        awaitGone(cart);
    }

    @Test
    void aFileOfTheSameNameTunesTheServiceAndWinsOnlyIfItListsEndpoints() {
        Workload cart = annotated("cart", A);
        server.configure(cart.annotatedName(), "slow_start: 0s");
        Lab.await("the file to be stored")
                .until(() -> Http.get(server.http(), "/v1/config/" + cart.annotatedName())
                        .body()
                        .contains("\"0s\""));
        awaitCaughtUp("first");
        cart.writeSlice("b", UNNAMED, List.of(B));
        awaitAddresses(cart.annotatedName(), "10.0.0.1:8080", "10.0.0.2:8080");
        assertThat(server.weights(cart.annotatedName()).values()).containsOnly(10_000);

        server.configure(cart.annotatedName(), "endpoints: [{address: '10.9.9.9:1'}]");
        awaitAddresses(cart.annotatedName(), "10.9.9.9:1");

        cart.annotate("false");
        awaitCaughtUp("marker");
        assertThat(server.weights(cart.annotatedName())).containsOnlyKeys("10.9.9.9:1");
    }

    @Test
    void anAddressInTwoSlicesOrMovingBetweenThemIsListedOnceWithNoGap() {
        Workload cart = annotated("cart", A, B);
        cart.createPod("a", Map.of("shard", "1"));
        awaitShard(cart, "1");
        JsonNode version = table(cart).path("version");

        cart.writeSlice("b", UNNAMED, List.of(endpoint("a", "10.0.0.1", STARTING)));
        cart.writeSlice("b", UNNAMED, List.of(A));
        cart.writeSlice("a", UNNAMED, List.of(B));
        // And back, this time leaving before it arrives.
        cart.writeSlice("b", UNNAMED, List.of());
        cart.writeSlice("a", UNNAMED, List.of(A, B));
        awaitCaughtUp("marker");
        assertThat(table(cart).path("version")).isEqualTo(version);

        cart.writeSlice("a", UNNAMED, List.of(B));
        awaitAddresses(cart.annotatedName(), "10.0.0.2:8080");
    }

    @Test
    void terminatingPodsThatStillServeAreUsedUntilOneIsReady() {
        Workload cart = annotated("cart", A, B);
        Endpoint leaving = endpoint("a", "10.0.0.1", TERMINATING);
        cart.writeSlice("a", UNNAMED, List.of(leaving, endpoint("b", "10.0.0.2", STOPPED)));
        awaitAddresses(cart.annotatedName(), "10.0.0.1:8080");

        cart.writeSlice("a", UNNAMED, List.of(leaving, endpoint("c", "10.0.0.3", READY)));
        awaitAddresses(cart.annotatedName(), "10.0.0.3:8080");
    }

    @Test
    void portsAreMatchedByTheServicesNameForThemAndADualStackPodCountsOnce() {
        Workload cart = Workload.create(cluster, namespace, "cart", Map.of("grpc", 80, "admin", 81));
        cart.writeSlice("old", Map.of("grpc", 7000, "admin", 9000), List.of(A));
        cart.writeSlice("new", Map.of("grpc", 7001, "admin", 9000), List.of(B));
        cart.writeSlice(
                "six", Map.of("grpc", 7000), List.of(endpoint("a", "fd00::1", READY), endpoint("c", "fd00::3", READY)));
        server.configure("by-name", "kubernetes: {namespace: %s, service: cart, port: grpc}".formatted(namespace));
        server.configure("by-number", "kubernetes: {namespace: %s, service: cart, port: 81}".formatted(namespace));
        awaitAddresses("by-name", "10.0.0.1:7000", "10.0.0.2:7001", "[fd00::3]:7000");
        awaitAddresses("by-number", "10.0.0.1:9000", "10.0.0.2:9000");

        cart.annotate("true");
        awaitLog("Service " + namespace + "/cart has several ports; name one of");
        assertThat(server.table(cart.annotatedName())).isEmpty();
        cart.annotate("admin");
        awaitAddresses(cart.annotatedName(), "10.0.0.1:9000", "10.0.0.2:9000");
    }

    @Test
    void silentPodsAreLevelANewOneStartsSlowlyAndReportsMoveTheWeights() {
        Workload cart = annotated("cart", A, B);
        assertThat(server.weights(cart.annotatedName()).values()).containsOnly(10_000);
        server.configure(
                "reporting", "interval: 200ms\nkubernetes: {namespace: %s, service: cart}".formatted(namespace));
        Lab.await("the busier pod to lose weight").untilAsserted(() -> {
            server.report(List.of(
                    Map.of("service", "reporting", "address", "10.0.0.1:8080", "cpu", 0.8, "rps", 1000),
                    Map.of("service", "reporting", "address", "10.0.0.2:8080", "cpu", 0.4, "rps", 1000)));
            assertThat(server.weights("reporting").getOrDefault("10.0.0.1:8080", 10_000))
                    .isLessThan(8_000);
        });

        cart.writeSlice("b", UNNAMED, List.of(endpoint("c", "10.0.0.3", READY)));
        awaitAddresses(cart.annotatedName(), "10.0.0.1:8080", "10.0.0.2:8080", "10.0.0.3:8080");
        assertThat(table(cart).at("/endpoints/2/state").asText()).isEqualTo("warming");
    }

    @Test
    void theLastListStandsThroughAnOutageAndRestartsAndIsBroughtUpToDateAfterwards() throws InterruptedException {
        Workload kept = annotated("kept", A);
        Workload dropped = annotated("dropped", B);
        server.configure("filed", "kubernetes: {namespace: %s, service: kept}".formatted(namespace));
        awaitAddresses("filed", "10.0.0.1:8080");
        Workload deleted = annotated("deleted", A);
        server.configure("orphaned", "kubernetes: {namespace: %s, service: deleted}".formatted(namespace));
        awaitAddresses("orphaned", "10.0.0.1:8080");
        server.program().stop();
        deleted.service().delete();
        dropped.annotate("false");
        kept.writeSlice("a", UNNAMED, List.of(B));
        cluster.program().kill();
        try {
            try (Lifetime lifetime = new Lifetime()) {
                ServerProcess without = RoleCommand.Serve.start(
                        lifetime,
                        "--xds=127.0.0.1:0",
                        "--reports=127.0.0.1:0",
                        "--http=127.0.0.1:0",
                        "--data=" + server.flag("--data"),
                        "--config=" + server.flag("--config"));
                Lab.await("a worker without Kubernetes to say so")
                        .untilAsserted(() -> assertThat(Http.get(without.address("--http"), "/metrics")
                                        .body())
                                .containsPattern("evenkeel_kubernetes_unresolved_total [1-9]"));
            }
            server.restart();
            awaitLog("Cannot watch Kubernetes");

            // A service that was mistaken for one that registers by report would take this stranger in.
            server.report(List.of(Map.of("service", kept.annotatedName(), "address", "10.9.9.9:1")));
            server.report(List.of(Map.of("service", "not.annotated", "address", "10.9.9.9:1")));
            awaitAddresses("not.annotated", "10.9.9.9:1");
            assertThat(server.weights(kept.annotatedName())).containsOnlyKeys("10.0.0.1:8080");
            assertThat(server.weights(dropped.annotatedName())).containsOnlyKeys("10.0.0.2:8080");
            assertThat(server.weights("filed")).containsOnlyKeys("10.0.0.1:8080");
        } finally {
            cluster.restart();
        }
        awaitAddresses(kept.annotatedName(), "10.0.0.2:8080");
        awaitAddresses("filed", "10.0.0.2:8080");
        awaitGone(dropped);
        awaitGone(deleted);
        awaitAddresses("orphaned");
        awaitLog("Watching Kubernetes at");
        assertThat(server.weights("not.annotated")).hasSize(1);
    }

    @Test
    void inAPodARoleInOneNamespaceIsEnoughTheTokenMayRotateAndWithoutPodsOnlyLabelsAreMissing(Lab lab)
            throws IOException {
        Workload cart = annotated("cart", A);
        cluster.apply("""
                apiVersion: v1
                kind: ServiceAccount
                metadata: {name: narrow, namespace: evenkeel}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: Role
                metadata: {name: narrow, namespace: %1$s}
                rules: [{apiGroups: ['', discovery.k8s.io], resources: [services, endpointslices], verbs: [list, watch]}]
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: RoleBinding
                metadata: {name: narrow, namespace: %1$s}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: narrow}
                subjects: [{kind: ServiceAccount, name: narrow, namespace: evenkeel}]
                """.formatted(namespace));
        cart.createPod("a", Map.of("shard", "3"));
        Path account = Files.createDirectory(lab.newPath("account"));
        Files.copy(cluster.authority(), account.resolve("ca.crt"));
        Files.writeString(account.resolve("token"), "expired");
        Map<String, String> environment = Map.of(
                "KUBERNETES_SERVICE_HOST", cluster.address().host(),
                "KUBERNETES_SERVICE_PORT", String.valueOf(cluster.address().port()));
        Watched watched = new Watched(
                lab, new KubernetesOptions(environment, account).open().orElseThrow(), cart);
        Lab.await("the token to be refused").until(() -> watched.meter("outages") == 1);

        Files.writeString(account.resolve("token"), cluster.token("evenkeel", "narrow"));
        watched.awaitVerdict(Verdict.PRESENT);
        Lab.await("a list without labels")
                .untilAsserted(() -> assertThat(watched.list.get())
                        .extracting(DiscoveredEndpoint::labels)
                        .containsExactly(Map.of()));
        Lab.await("only pods to be unwatched").until(() -> watched.meter("watches.down") == 1);
        assertThat(watched.annotations.get().on("cart.elsewhere")).isEqualTo(Verdict.UNKNOWN);
    }

    @Test
    void aKubeconfigMayNameTheServerOtherwiseAndUseAPluginThatPrintsANotice(Lab lab) throws IOException {
        Workload cart = annotated("cart", A);
        Path plugin = lab.newFile("plugin", """
                echo 'A new version is out.' >&2
                echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "%s"}}'
                """.formatted(cluster.token("evenkeel", "evenkeel")));
        String exec = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh, args: ['" + plugin + "']}";
        String text = Files.readString(cluster.kubeconfig("none"))
                .replace("token: 'none'", exec)
                .replace("{server:", "{tls-server-name: kubernetes.default.svc, server:");

        new Watched(lab, ApiServer.fromKubeconfig("kubeconfig", lab.newFile("kubeconfig", text)), cart)
                .awaitVerdict(Verdict.PRESENT);

        Path misnamed = lab.newFile("kubeconfig", text.replace("kubernetes.default.svc", "other.test"));
        Watched refused = new Watched(lab, ApiServer.fromKubeconfig("kubeconfig", misnamed), cart);
        Lab.await("the certificate to be refused").until(() -> refused.meter("outages") == 1);
    }

    @Test
    void theShippedRoleGrantsListsAndTheKubeletsMetricsAndNothingElse() {
        String may = cluster.kubectl(
                "auth", "can-i", "--list", "--no-headers", "--as=system:serviceaccount:evenkeel:evenkeel");
        String anyone =
                cluster.kubectl("auth", "can-i", "--list", "--no-headers", "--as=system:serviceaccount:evenkeel:other");
        assertThat(Sets.difference(rows(may), rows(anyone)))
                .containsExactlyInAnyOrder(
                        "endpointslices.discovery.k8s.io [] [] [list watch]",
                        "nodes [] [] [get]",
                        "nodes/metrics [] [] [get]",
                        "pods.metrics.k8s.io [] [] [list]",
                        "pods [] [] [list watch]",
                        "services [] [] [list watch]");
    }

    private static Set<String> rows(String table) {
        return table.lines().map(row -> row.strip().replaceAll(" +", " ")).collect(Collectors.toSet());
    }

    @Test
    void aWatchThatFallsSilentIsDistrustedAndReplaced(Lab lab) {
        Workload cart = annotated("cart", A);
        Watched watched = new Watched(lab, ApiServer.fromKubeconfig("kubeconfig", cluster.kubeconfig()), cart);
        watched.awaitVerdict(Verdict.PRESENT);
        Lab.await("every watch to run").until(() -> watched.meter("watches.down") == 0);

        cluster.program().pause();
        try {
            Lab.await("the silence to be noticed").until(() -> {
                watched.clock.addAndGet(Duration.ofMinutes(1).toNanos());
                return watched.annotations.get().on(cart.annotatedName()) == Verdict.UNKNOWN;
            });
        } finally {
            cluster.program().resume();
        }
        cart.writeSlice("b", UNNAMED, List.of(B));
        Lab.await("the new pod").until(() -> watched.list.get().size() == 2);
    }

    /** A source in this JVM, for the Service's namespace, on a clock that stands still. */
    private static final class Watched {
        final AtomicLong clock = new AtomicLong();
        final AtomicReference<OptIns> annotations = new AtomicReference<>(OptIns.UNKNOWN);
        final AtomicReference<List<DiscoveredEndpoint>> list = new AtomicReference<>(List.of());
        private final MeterRegistry meters = new SimpleMeterRegistry();
        private final String service;

        Watched(Lab lab, ApiServer api, Workload workload) {
            service = workload.annotatedName();
            ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
            lab.own(api::close);
            lab.own(thread::shutdown);
            KubernetesSource source =
                    new KubernetesSource(api, Set.of(workload.namespace()), Set.of(), thread, clock::get, meters);
            lab.own(
                    source.watch((name, text) -> new OptIns.Settings("", null, List.of(text)), annotations::set)
                            ::close);
            source.follow(
                    service, new Discovery.Kubernetes(workload.namespace(), workload.name(), ""), List.of(), list::set);
        }

        void awaitVerdict(Verdict verdict) {
            Lab.await(service + " to be " + verdict)
                    .until(() -> annotations.get().on(service) == verdict);
        }

        double meter(String name) {
            return meters.get("evenkeel.kubernetes." + name)
                    .meter()
                    .measure()
                    .iterator()
                    .next()
                    .getValue();
        }
    }

    private Workload annotated(String name, Endpoint... endpoints) {
        Workload workload = Workload.create(cluster, namespace, name, Map.of("", 80));
        workload.writeSlice("a", UNNAMED, List.of(endpoints));
        workload.annotate("true");
        Lab.await(name + " to be published")
                .until(() -> server.weights(workload.annotatedName()).size() == endpoints.length);
        return workload;
    }

    /** Each watch keeps its order, so once a later change has come through all three, so have the earlier ones. */
    private void awaitCaughtUp(String name) {
        Workload marker = annotated(name, endpoint(name, "10.0.9.9", READY));
        marker.createPod(name, Map.of("shard", "0"));
        awaitShard(marker, "0");
    }

    private static Endpoint withUid(Endpoint endpoint, String uid) {
        return endpoint.edit()
                .withNodeName("node")
                .editTargetRef()
                .withUid(uid)
                .endTargetRef()
                .build();
    }

    private static JsonNode table(Workload workload) {
        return server.table(workload.annotatedName()).orElseThrow();
    }

    private static void awaitShard(Workload workload, String shard) {
        Lab.await("the label shard=" + shard)
                .until(() ->
                        table(workload).at("/endpoints/0/labels/shard").asText().equals(shard));
    }

    private static void awaitAddresses(String service, String... addresses) {
        Lab.await(service + " to be listed").untilAsserted(() -> {
            assertThat(server.table(service)).isPresent();
            assertThat(server.weights(service).keySet()).containsExactlyInAnyOrder(addresses);
        });
    }

    private static void awaitGone(Workload workload) {
        Lab.await("the table to go")
                .until(() -> server.table(workload.annotatedName()).isEmpty());
    }

    private static void awaitLog(String text) {
        Lab.await("the log")
                .untilAsserted(() -> assertThat(server.program().log()).contains(text));
    }
}
