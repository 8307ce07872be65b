package io.evenkeel.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpServer;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.sources.kubelet.CpuReader;
import io.evenkeel.sources.kubernetes.Annotations;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A real API server, with stand-ins for its kubelets and its metrics API that sample far more often than real ones. */
@ExtendWith({LabExtension.class, InOwnNetwork.class})
final class KubeletIT {
    private static final Duration QUICKLY = Duration.ofMillis(500);

    /** Of the pods in turn, whose limits are 2 cores. */
    private static final List<Double> CORES = List.of(1.6, 0.8, 1.0, 1.2);

    @Test
    void podsAreMeasuredByKubeletsThatCanBeVerifiedAndElseByTheMetricsApi(Lab lab) throws Exception {
        Cluster cluster = new Cluster(lab);
        Server server = Server.launch(lab, "serve", "--kubeconfig=" + cluster.kubeconfig());
        Authority authority = cluster.nodeAuthority();
        List<StandInKubelet> kubelets = List.of(
                new StandInKubelet(lab, cluster, "by-address", authority, "127.0.0.1", QUICKLY),
                new StandInKubelet(lab, cluster, "by-name", authority, "by-name", QUICKLY),
                new StandInKubelet(lab, cluster, "misnamed", authority, "by-name", QUICKLY),
                new StandInKubelet(
                        lab, cluster, "self-signed", new Authority(lab.newPath("ca")), "127.0.0.1", QUICKLY));
        checkRefusals(lab, cluster, kubelets.get(0));
        StandInMetricsServer.install(lab, cluster, kubelets, QUICKLY);
        Workload cart = deploy(cluster, kubelets);
        server.awaitReady();

        checkReleasedRole(cluster, server, cart);
        for (int pod = 0; pod < CORES.size(); pod++) {
            awaitCpu(server, pod, CORES.get(pod) / 2);
        }
        Lab.await("the busiest pod to be relieved")
                .until(() -> server.weights("cart.default").get("10.1.0.1:8080") < 9_500);
        assertThat(kubelets).map(kubelet -> kubelet.requests() > 0).containsExactly(true, true, false, false);

        cluster.kubectl("patch", "pod", "cart-0", "--subresource=resize", "-p", """
                {"spec": {"containers": [{"name": "app", "resources": {"limits": {"cpu": 4}}}]}}""");
        awaitCpu(server, 0, 0.4);
        Lab.await("a pod's own report to win").until(() -> {
            server.report(List.of(Map.of("service", "cart.default", "address", "10.1.0.2:8080", "cpu", 0.125)));
            return server.table("cart.default")
                            .orElseThrow()
                            .at("/endpoints/1/cpu")
                            .asDouble()
                    == 0.125;
        });
        checkReach(lab, cluster, server);
        checkSettings(cluster, server);
    }

    /** Release 0.1.0 granted only the first three rules. */
    private static void checkReleasedRole(Cluster cluster, Server server, Workload cart) {
        cluster.admin()
                .rbac()
                .clusterRoles()
                .withName("evenkeel")
                .edit(role ->
                        role.edit().withRules(role.getRules().subList(0, 3)).build());
        cart.annotate("true");
        awaitStatus(server, "grant `get nodes`", "or grant `list pods.metrics.k8s.io`");
        assertThat(server.weights("cart.default").values()).hasSize(4).containsOnly(10_000);
        cluster.kubectl("apply", "-f", Tools.deployed("kubernetes/rbac.yaml").toString());
    }

    /** The slice gives the second pod an address that Kubernetes did not. */
    private static void checkReach(Lab lab, Cluster cluster, Server server) throws IOException {
        Set<String> called = ConcurrentHashMap.newKeySet();
        for (String ip : List.of("10.1.0.1", "10.1.0.2")) {
            HttpServer page = HttpServer.create(new InetSocketAddress(InetAddresses.forString(ip), 8080), 0);
            page.createContext("/", exchange -> {
                called.add(ip);
                StandInServer.answer(exchange, 200, "text/plain", "up 1\n");
            });
            page.start();
            lab.own(() -> page.stop(0));
        }
        cluster.kubectl("patch", "pod", "cart-0", "--subresource=status", "-p", """
                {"status": {"podIP": "10.1.0.1", "podIPs": [{"ip": "10.1.0.1"}]}}""");
        cluster.kubectl("annotate", "service", "cart", Annotations.SETTINGS_KEY + "={scrape: true, interval: 1s}");
        Lab.await("the first pod to be scraped").until(() -> !called.isEmpty());
        awaitStatus(server, "3 endpoints are not asked for load");
        assertThat(called).containsExactly("10.1.0.1");
    }

    private static void awaitStatus(Server server, String... texts) {
        Lab.await("the status")
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> assertThat(Http.get(server.http(), "/v1/status/cart.default")
                                .body())
                        .contains(texts));
    }

    private static void checkRefusals(Lab lab, Cluster cluster, StandInKubelet kubelet) throws IOException {
        cluster.kubectl("create", "clusterrole", "nodes", "--verb=get", "--resource=nodes");
        cluster.apply("""
                apiVersion: v1
                kind: ServiceAccount
                metadata: {name: nobody, namespace: evenkeel}
                """);
        String nobody = Files.readString(cluster.kubeconfig(cluster.token("evenkeel", "nobody")));
        String shipped = Files.readString(cluster.kubeconfig());
        Map.of(
                        nobody,
                        "may not get nodes",
                        shipped.replaceAll("certificate-authority: '.*'", "insecure-skip-tls-verify: true"),
                        "no certificate-authority",
                        shipped.replace("token:", "as: someone, token:"),
                        "with `as`")
                .forEach((config, cause) -> assertThatThrownBy(() ->
                                reader(lab, config).kubelet(kubelet.node()).read())
                        .hasMessageContaining(cause));
        assertThat(kubelet.requests()).isZero();
        assertThatThrownBy(() -> reader(lab, nobody).metricsApi("default"))
                .hasMessage("the worker may not list pods.metrics.k8s.io");
        assertThatThrownBy(() -> reader(lab, shipped).metricsApi("default"))
                .hasMessage("the cluster has no metrics API");

        cluster.kubectl(
                "create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--serviceaccount=evenkeel:nobody");
        CpuReader.Kubelet client = reader(lab, nobody).kubelet(kubelet.node());
        Lab.await("the kubelet's own refusal")
                .untilAsserted(
                        () -> assertThatThrownBy(client::read).hasMessage("the worker may not get nodes/metrics"));
    }

    private static void checkSettings(Cluster cluster, Server server) {
        cluster.kubectl(
                "annotate", "--overwrite", "service", "cart", Annotations.SETTINGS_KEY + "=strategy: round_robin");
        Lab.await("equal weights")
                .untilAsserted(() ->
                        assertThat(server.weights("cart.default").values()).containsOnly(10_000));

        cluster.kubectl(
                "annotate", "--overwrite", "service", "cart", Annotations.SETTINGS_KEY + "=endpoints: ['10.0.9.9:1']");
        awaitStatus(server, "evenkeel.io/settings:1: endpoints", "last good settings");
        Lab.await("the log")
                .untilAsserted(() -> assertThat(server.program().log()).contains("evenkeel.io/settings:1: endpoints"));
        assertThat(server.weights("cart.default").values()).hasSize(4).containsOnly(10_000);
    }

    private static CpuReader reader(Lab lab, String kubeconfig) {
        ApiServer server = ApiServer.fromKubeconfig("kubeconfig", lab.newFile("kubeconfig", kubeconfig));
        lab.own(server::close);
        return CpuReader.of(server);
    }

    private static Workload deploy(Cluster cluster, List<StandInKubelet> kubelets) {
        Workload cart = Workload.create(cluster, "default", "cart", Map.of("", 80));
        List<Endpoint> endpoints = new ArrayList<>();
        long start = System.currentTimeMillis();
        IntStream.range(0, kubelets.size()).forEach(i -> {
            cart.createPod("cart-" + i, kubelets.get(i).node(), "2");
            kubelets.get(i)
                    .run("default", "cart-" + i, () -> 1 + CORES.get(i) * (System.currentTimeMillis() - start) / 1e3);
            endpoints.add(Workload.endpoint("cart-" + i, "10.1.0." + (i + 1), Workload.State.READY));
        });
        cart.writeSlice("a", Map.of("", 8080), endpoints);
        return cart;
    }

    private static void awaitCpu(Server server, int pod, double cpu) {
        Lab.await("the CPU of pod " + pod).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            JsonNode table = server.table("cart.default").orElse(null);
            assertThat(table).isNotNull();
            assertThat(table.at("/endpoints/" + pod + "/cpu").asDouble()).isCloseTo(cpu, within(0.01));
        });
    }
}
