package io.evenkeel.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.kubernetes.Workload.State;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Helm installs the chart, and Kubernetes' controllers make its pods under the restricted Pod Security level. There is no
 * container engine, so a pod is run as a plain process, with folders for its volumes and loopback for its address.
 */
@ExtendWith(LabExtension.class)
final class ChartIT {
    private static final String CHART = Tools.deployed("helm/evenkeel").toString();
    private static final String SERVER_NAME = "evenkeel.apart.svc";

    @Test
    @ExtendWith(InOwnNetwork.class)
    void bothLayoutsInstallAndTheRolesWorkTogetherOverTls(Lab lab) throws IOException {
        Cluster cluster = new Cluster(lab);
        cluster.startControllers("deployment", "replicaset", "statefulset");
        checkAlone(lab, cluster);
        checkApart(lab, cluster);
    }

    private static void checkAlone(Lab lab, Cluster cluster) {
        install(
                lab,
                cluster,
                "alone",
                "{image: {repository: evenkeel}, insecure: true, dns: {services: [cart, web-*]}}");

        Container container =
                awaitPod(cluster, "alone", "worker").getSpec().getContainers().get(0);
        assertThat(container.getArgs()).startsWith("serve").contains("--dns-services=cart,web-*");
        Evenkeel.commandLine(Map.of())
                .parseArgs(container.getArgs().stream()
                        .map(word -> word.replace("$(POD_NAME)", "pod").replace("$(POD_IP)", "127.0.0.1"))
                        .toArray(String[]::new));
        KubernetesClient admin = cluster.admin();
        assertThat(admin.persistentVolumeClaims().inNamespace("alone").list().getItems())
                .hasSize(1);
        assertThat(Stream.of("evenkeel.alone", "evenkeel.alone.kubelets")
                        .flatMap(role -> admin.rbac().clusterRoles().withName(role).get().getRules().stream()))
                .isEqualTo(
                        admin.rbac().clusterRoles().withName("evenkeel").get().getRules());
        assertThat(cluster.kubectl("auth", "can-i", "watch", "pods", "-A", "--as=system:serviceaccount:alone:evenkeel"))
                .contains("yes");
        assertThat(cluster.kubectl(
                        "auth",
                        "can-i",
                        "get",
                        "nodes",
                        "--subresource=metrics",
                        "--as=system:serviceaccount:alone:evenkeel"))
                .contains("yes");
    }

    private static void checkApart(Lab lab, Cluster cluster) throws IOException {
        install(lab, cluster, "apart", """
                image: {repository: evenkeel}
                store: {url: 'etcd://%s/evenkeel', compactAfter: 10m}
                tls: {secret: tls}
                access: {secret: access, ownToken: roles}
                kubernetes: {namespaces: [default], labels: [shard]}
                services:
                  basket: {kubernetes: {service: cart}}
                  saved: "strategy: capacity\\n"
                """.formatted(cluster.etcd()));
        Path certificate = lab.newPath("tls.crt");
        Path key = lab.newPath("tls.key");
        Tools.run(
                lab,
                Stream.concat(
                                Stream.of(
                                        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
                                                .split(" ")),
                                Stream.of(
                                        "-addext",
                                        "subjectAltName=DNS:" + SERVER_NAME,
                                        "-out",
                                        certificate.toString(),
                                        "-keyout",
                                        key.toString()))
                        .toList());
        String token = UUID.randomUUID().toString();
        String operator = UUID.randomUUID().toString();
        cluster.kubectl(
                "-n",
                "apart",
                "create",
                "secret",
                "generic",
                "tls",
                "--from-file=tls.crt=" + certificate,
                "--from-file=tls.key=" + key,
                "--from-file=ca.crt=" + certificate);
        cluster.kubectl(
                "-n",
                "apart",
                "create",
                "secret",
                "generic",
                "access",
                "--from-literal=roles=" + token,
                "--from-literal=operator=" + operator,
                """
 --from-literal=access.yaml=callers:
   - {name: roles, token_file: roles, rights: [read, report], services: ['*']}
   - {name: operator, token_file: operator, rights: [operate]}
 """);
        Workload.create(cluster, "default", "cart", Map.of("", 80))
                .writeSlice("a", Map.of("", 8080), List.of(Workload.endpoint("a", "10.0.0.1", State.READY)));

        Map<String, Running> roles = new HashMap<>();
        for (String role : List.of("worker", "proxy", "aggregator")) {
            roles.put(role, run(lab, cluster, awaitPod(cluster, "apart", role), certificate));
        }
        roles.values().forEach(Running::awaitProbes);
        assertThat(roles.get("worker").container().getArgs())
                .anyMatch(word -> word.startsWith("--data="))
                .contains("--kubernetes-cpu=metrics-api");
        assertThat(cluster.admin()
                        .rbac()
                        .clusterRoles()
                        .withName("evenkeel.apart.kubelets")
                        .get())
                .isNull();
        assertThat(cluster.admin()
                        .persistentVolumeClaims()
                        .inNamespace("apart")
                        .list()
                        .getItems())
                .extracting(claim -> claim.getMetadata().getName())
                .contains("data-evenkeel-worker-0", "data-evenkeel-aggregator-0");
        Running proxy = roles.get("proxy");
        assertThat(proxy.request("/v1/services/basket")).endsWith("401");

        // The proxy forwards the report, and asks for the load, over TLS to a worker that it knows by address alone.
        String bearer = "--oauth2-bearer " + token;
        Lab.await("the pod's load to come back from its owner").untilAsserted(() -> {
            assertThat(proxy.request(
                            "/v1/reports",
                            bearer,
                            "--json {\"service\":\"basket\",\"address\":\"10.0.0.1:8080\",\"cpu\":0.5}"))
                    .endsWith("202");
            assertThat(proxy.request("/v1/services/basket", bearer)).containsPattern("\"cpu\" ?: ?0.5");
        });
        assertThat(proxy.request("/v1/config/saved", bearer)).contains("capacity");
        // It relays a push in the same way.
        assertThat(proxy.request(
                        "/v1/config?dry_run=true",
                        "--oauth2-bearer " + operator,
                        "--json {\"source\":\"ci\",\"files\":[]}"))
                .endsWith("200");
        assertThat(proxy.request("/metrics", bearer)).contains("evenkeel_uploads_total{outcome=\"relayed\"} 1");

        List<Pod> pods = cluster.admin().pods().inNamespace("apart").list().getItems();
        assertThat(cluster.admin().services().inNamespace("apart").list().getItems())
                .hasSize(3)
                .allSatisfy(service -> assertThat(pods)
                        .anyMatch(pod -> has(pod, service.getSpec().getSelector())));
        assertThat(cluster.admin()
                        .policy()
                        .v1()
                        .podDisruptionBudget()
                        .inNamespace("apart")
                        .list()
                        .getItems())
                .hasSize(2)
                .allSatisfy(budget -> assertThat(pods)
                        .anyMatch(pod -> has(pod, budget.getSpec().getSelector().getMatchLabels())));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            insecure=true                                           | set image.repository
            image.repository=e                                      | nothing would check who calls
            image.repository=e,tls.clientCertificates=true          | needs tls.secret
            image.repository=e,store.url=zk://a:1,access.secret=a   | could not call each other
            image.repository=e,insecure=true,worker.replica=5       | replica
            """)
    void valuesThatCannotWorkAreRefusedWithTheRemedy(String values, String message, Lab lab) {
        Program helm = Tools.start(lab, List.of(Peer.HELM.program(), "template", CHART, "--set", values));

        assertThat(helm.awaitExit()).isNotZero();
        assertThat(helm.log()).contains(message);
    }

    private static void install(Lab lab, Cluster cluster, String namespace, String values) {
        cluster.apply("""
                apiVersion: v1
                kind: Namespace
                metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
                """.formatted(namespace));
        Tools.run(
                lab,
                cluster.command(
                        Peer.HELM,
                        "install",
                        "evenkeel",
                        CHART,
                        "-n",
                        namespace,
                        "-f",
                        lab.newFile("values.yaml", values).toString()));
    }

    private static Pod awaitPod(Cluster cluster, String namespace, String role) {
        var pods = cluster.admin().pods().inNamespace(namespace).withLabel("app.kubernetes.io/component", role);
        return Lab.await("a pod of " + role + " to be admitted")
                .until(() -> pods.list().getItems(), found -> !found.isEmpty())
                .get(0);
    }

    private static boolean has(Pod pod, Map<String, String> labels) {
        return pod.getMetadata().getLabels().entrySet().containsAll(labels.entrySet());
    }

    private static Running run(Lab lab, Cluster cluster, Pod pod, Path authority) throws IOException {
        Container container = pod.getSpec().getContainers().get(0);
        String namespace = pod.getMetadata().getNamespace();
        Map<String, String> swaps =
                new HashMap<>(Map.of("$(POD_NAME)", pod.getMetadata().getName(), "$(POD_IP)", "127.0.0.1"));
        Map<String, HostPort> ports = new HashMap<>();
        container.getPorts().forEach(port -> {
            ports.put(port.getName(), Ports.free());
            swaps.put("=0.0.0.0:" + port.getContainerPort(), "=" + ports.get(port.getName()));
        });
        for (VolumeMount mount : container.getVolumeMounts()) {
            Path folder = Files.createDirectory(lab.newPath(mount.getName()));
            Volume volume = pod.getSpec().getVolumes().stream()
                    .filter(candidate -> candidate.getName().equals(mount.getName()))
                    .findFirst()
                    .orElseThrow();
            fill(folder, volume, cluster.admin(), namespace);
            swaps.put("=" + mount.getMountPath(), "=" + folder);
        }
        List<String> arguments = new ArrayList<>();
        for (String word : container.getArgs()) {
            arguments.add(swaps.keySet().stream()
                    .filter(word::contains)
                    .findFirst()
                    .map(from -> word.replace(from, swaps.get(from)))
                    .orElse(word));
        }
        // Nothing may be left that points outside the lab.
        assertThat(arguments).noneMatch(word -> word.matches(".*=(0\\.0\\.0\\.0:|/etc/|/var/lib/evenkeel).*"));
        if (pod.getSpec().getAutomountServiceAccountToken()) {
            arguments.add("--kubeconfig="
                    + cluster.kubeconfig(cluster.token(namespace, pod.getSpec().getServiceAccountName())));
        }
        return new Running(lab, container, ports.get("http"), authority, Product.start(lab, arguments));
    }

    private static void fill(Path folder, Volume volume, KubernetesClient admin, String namespace) throws IOException {
        if (volume.getSecret() != null) {
            var secret = admin.secrets()
                    .inNamespace(namespace)
                    .withName(volume.getSecret().getSecretName())
                    .require();
            for (var file : secret.getData().entrySet()) {
                Files.write(folder.resolve(file.getKey()), Base64.getDecoder().decode(file.getValue()));
            }
        } else if (volume.getConfigMap() != null) {
            var map = admin.configMaps()
                    .inNamespace(namespace)
                    .withName(volume.getConfigMap().getName())
                    .require();
            for (var file : map.getData().entrySet()) {
                Files.writeString(folder.resolve(file.getKey()), file.getValue());
            }
        }
    }

    private record Running(Lab lab, Container container, HostPort http, Path authority, Program program) {
        void awaitProbes() {
            for (Probe probe :
                    List.of(container.getStartupProbe(), container.getLivenessProbe(), container.getReadinessProbe())) {
                HTTPGetAction get = probe.getHttpGet();
                assertThat(get.getScheme()).isEqualTo("HTTPS");
                assertThat(get.getPort().getStrVal()).isEqualTo("http");
                Lab.await(get.getPath())
                        .pollInterval(Duration.ofMillis(500))
                        .until(() -> request(get.getPath()).endsWith("200"));
            }
        }

        /** The body, and then the status. Each option is curl's, a space, and its value. */
        String request(String path, String... options) {
            program.requireAlive();
            List<String> command = new ArrayList<>(List.of(
                    "curl",
                    "--silent",
                    "--write-out",
                    "%{http_code}",
                    "--cacert",
                    authority.toString(),
                    "--connect-to",
                    "::" + http,
                    "https://" + SERVER_NAME + path));
            Stream.of(options).forEach(option -> command.addAll(List.of(option.split(" ", 2))));
            Program curl = Tools.start(lab, command);
            curl.awaitExit();
            return curl.log();
        }
    }
}
