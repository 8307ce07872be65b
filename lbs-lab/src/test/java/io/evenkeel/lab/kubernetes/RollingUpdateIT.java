package io.evenkeel.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** {@code kubectl rollout restart}, carried out by Kubernetes' own controllers, with the test as the kubelet. */
@ExtendWith({LabExtension.class, InOwnNetwork.class})
final class RollingUpdateIT {
    private static final int REPLICAS = 4;
    private static final String CART = """
            apiVersion: v1
            kind: Node
            metadata: {name: node, labels: {topology.kubernetes.io/zone: zone-a}}
            ---
            apiVersion: v1
            kind: Service
            metadata: {name: cart, namespace: default}
            spec: {selector: {app: cart}, ports: [{port: 80, targetPort: grpc}]}
            ---
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: cart, namespace: default}
            spec:
              replicas: %d
              selector: {matchLabels: {app: cart}}
              template:
                metadata: {labels: {app: cart}}
                spec:
                  nodeName: node
                  containers: [{name: cart, image: cart, ports: [{name: grpc, containerPort: 8080}]}]
            """.formatted(REPLICAS);

    @Test
    void noCallFailsWhileEveryPodIsReplacedNorWhenTheApiServerThenDies(Lab lab) {
        Cluster cluster = new Cluster(lab);
        cluster.startControllers("deployment", "replicaset", "endpointslice");
        cluster.apply(CART);
        Server server = Server.launch(lab, "serve", "--kubeconfig=" + cluster.kubeconfig());
        cluster.kubectl("annotate", "service", "cart", "evenkeel.io/balance=true");
        List<Traffic> traffic = new ArrayList<>();
        Kubelet kubelet = new Kubelet(lab, cluster, traffic);
        server.awaitReady();
        Lab.await("the pods to be published").until(() -> {
            kubelet.sync();
            return server.weights("cart.default").size() == REPLICAS;
        });
        assertThat(server.table("cart.default").orElseThrow().path("endpoints")).allSatisfy(endpoint -> {
            assertThat(endpoint.path("zone").asText()).isEqualTo("zone-a");
            assertThat(endpoint.at("/labels/app").asText()).isEqualTo("cart");
        });
        List<Backend> old = kubelet.backends();
        for (ClientKind kind : List.of(ClientKind.ENVOY, ClientKind.JAVA)) {
            Client client = kind.start(lab, server.xds());
            assertThat(client.awaitReaching("cart.default", old).failures()).isEmpty();
            traffic.add(Traffic.start(lab, client, "cart.default", Duration.ofMillis(5)));
        }

        cluster.kubectl("rollout", "restart", "deployment/cart");
        Lab.await("every pod to be replaced").until(() -> {
            kubelet.sync();
            return kubelet.backends().size() == REPLICAS && Collections.disjoint(kubelet.backends(), old);
        });
        Lab.await("every client to call every new pod")
                .until(() -> traffic.stream()
                        .allMatch(calls -> kubelet.backends().stream()
                                .allMatch(backend -> calls.tally().served(backend) > 0)));
        cluster.program().kill();
        Lab.await("the outage to be noticed").until(() -> server.program().log().contains("Cannot watch Kubernetes"));
        awaitMoreCalls(traffic);

        assertThat(server.weights("cart.default")).hasSize(REPLICAS);
        assertThat(traffic)
                .allSatisfy(calls -> assertThat(calls.stop().failures()).isEmpty());
    }

    /** Enough that a pod in rotation gets some, all but surely. */
    private static void awaitMoreCalls(List<Traffic> traffic) {
        List<Integer> before =
                traffic.stream().map(calls -> calls.tally().served()).toList();
        for (int i = 0; i < traffic.size(); i++) {
            Traffic calls = traffic.get(i);
            int wanted = before.get(i) + 120;
            Lab.await("more calls").until(() -> calls.tally().served() >= wanted);
        }
    }

    /** Runs a backend for each pod. */
    private static final class Kubelet {
        private final Lab lab;
        private final KubernetesClient admin;
        private final List<Traffic> traffic;
        private final Map<String, Backend> running = new HashMap<>();
        private int lastHost = 10;

        Kubelet(Lab lab, Cluster cluster, List<Traffic> traffic) {
            this.lab = lab;
            this.admin = cluster.admin();
            this.traffic = traffic;
        }

        List<Backend> backends() {
            return List.copyOf(running.values());
        }

        void sync() {
            for (Pod pod : admin.pods().inNamespace("default").list().getItems()) {
                if (pod.isMarkedForDeletion()) {
                    stop(pod);
                } else {
                    running.computeIfAbsent(pod.getMetadata().getName(), name -> start(pod));
                }
            }
        }

        private Backend start(Pod pod) {
            String ip = "10.244.0." + ++lastHost;
            Backend backend = Backend.start(lab, Backend.Protocol.GRPC, new HostPort(ip, 8080));
            admin.resource(pod).subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), """
                    {"status": {"phase": "Running", "podIP": "%1$s", "podIPs": [{"ip": "%1$s"}],
                                "conditions": [{"type": "Ready", "status": "True"}]}}""".formatted(ip));
            return backend;
        }

        private void stop(Pod pod) {
            Backend leaving = running.remove(pod.getMetadata().getName());
            if (leaving != null) {
                // This stands for the pod's preStop hook, without a sleep that a busy machine could outlast.
                Lab.await("the terminating pod to fall idle").until(() -> {
                    long before = leaving.calls();
                    awaitMoreCalls(traffic);
                    return leaving.calls() == before;
                });
                leaving.close();
            }
            admin.resource(pod).withGracePeriod(0).delete();
        }
    }
}
