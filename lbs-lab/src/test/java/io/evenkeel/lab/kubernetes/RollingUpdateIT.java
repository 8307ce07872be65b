package io.evenkeel.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.lab.kubernetes.Workload.State;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Kubernetes refuses loopback addresses for pods, so the experiment runs in a second JVM, in a network namespace whose
 * {@code lo} has the pods' range. It has a PID namespace too, so that nothing outlives it.
 */
@ExtendWith(LabExtension.class)
final class RollingUpdateIT {
    private static final Map<String, Integer> PORTS = Map.of("grpc", 8080);
    private static final int REPLICAS = 4;
    private static final String PASSED = "Every pod was replaced";
    private static final List<String> ISOLATED = List.of(
            "unshare",
            "--map-root-user",
            "--net",
            "--pid",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-c",
            "ip link set lo up && ip address add 10.244.0.1/24 dev lo && exec \"$@\"",
            "sh");

    @Test
    void noCallFailsWhileEveryPodIsReplacedNorWhenTheApiServerThenDies(Lab lab) throws Exception {
        Stream.of(Peer.KUBE_APISERVER, Peer.ENVOY).forEach(Peer::program);
        Program probe = isolated(lab, "true");
        assumeTrue(
                probe.awaitExit() == 0 || "true".equals(System.getenv("CI")),
                () -> "cannot make a network namespace: " + probe.log());
        Path folder = Files.createDirectory(lab.newPath("namespace"));
        Program experiment = isolated(
                lab,
                "env",
                "--chdir=" + Path.of("").toAbsolutePath(),
                "EVENKEEL_TEST_PEERS=" + System.getenv().getOrDefault("EVENKEEL_TEST_PEERS", ""),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + folder,
                "-Devenkeel.home=" + System.getProperty("evenkeel.home"),
                "-Devenkeel.java.options=-XX:-UsePerfData " + System.getProperty("evenkeel.java.options", ""),
                "-cp",
                System.getProperty("java.class.path"),
                RollingUpdateIT.class.getName(),
                folder.toString());

        Lab.await("the rolling update").atMost(Lab.PATIENCE.multipliedBy(3)).until(() -> {
            experiment.requireAlive();
            return experiment.log().contains(PASSED);
        });
    }

    /** Runs inside the namespace. If all is well it says so, and waits to be killed. */
    public static void main(String[] arguments) throws Exception {
        Lab lab = new Lab(Path.of(arguments[0]));
        try {
            System.out.println(PASSED + ": " + roll(lab));
            Thread.currentThread().join();
        } catch (RuntimeException | AssertionError e) {
            System.err.print(lab.logs());
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static String roll(Lab lab) {
        Cluster cluster = new Cluster(lab);
        Fleet fleet = new Fleet(
                lab, Workload.create(cluster, "default", "cart", PORTS).annotate("true"));
        List<Backend> old = Stream.iterate(0, pod -> pod + 1)
                .limit(REPLICAS)
                .map(fleet::start)
                .toList();
        Server server = Server.start(lab, "serve", "--kubeconfig=" + cluster.kubeconfig());
        Lab.await("the pods to be published")
                .until(() -> server.weights("cart.default").size() == REPLICAS);
        List<Traffic> traffic = new ArrayList<>();
        for (ClientKind kind : List.of(ClientKind.ENVOY, ClientKind.JAVA)) {
            Client client = kind.start(lab, server.xds());
            assertThat(client.awaitReaching("cart.default", old).failures()).isEmpty();
            traffic.add(Traffic.start(lab, client, "cart.default", Duration.ofMillis(2)));
        }

        for (int pod = 0; pod < REPLICAS; pod++) {
            Backend successor = fleet.start(REPLICAS + pod);
            Lab.await("every client to call the new pod")
                    .until(() ->
                            traffic.stream().allMatch(calls -> calls.tally().served(successor) > 0));
            fleet.terminate(pod);
            // This stands for the pod's preStop hook, without a sleep that a busy machine could outlast.
            Backend leaving = old.get(pod);
            Lab.await("the terminating pod to fall idle").until(() -> {
                long before = leaving.calls();
                awaitMoreCalls(traffic);
                return leaving.calls() == before;
            });
            leaving.close();
            fleet.remove(pod);
        }
        cluster.program().kill();
        Lab.await("the outage to be noticed").until(() -> server.program().log().contains("Cannot watch Kubernetes"));
        awaitMoreCalls(traffic);

        assertThat(server.weights("cart.default")).hasSize(REPLICAS);
        assertThat(traffic)
                .allSatisfy(calls -> assertThat(calls.stop().failures()).isEmpty());
        return traffic.stream().map(Traffic::tally).toList().toString();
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

    /** Does what the Deployment and EndpointSlice controllers and the kubelet would. */
    private record Fleet(Lab lab, Workload workload, Map<Integer, Endpoint> slice) {
        Fleet(Lab lab, Workload workload) {
            this(lab, workload, new TreeMap<>());
        }

        Backend start(int pod) {
            workload.createPod("cart-" + pod, Map.of("app", "cart"));
            mark(pod, State.STARTING);
            Backend backend = Backend.start(lab, Backend.Protocol.GRPC, new HostPort(ip(pod), 8080));
            mark(pod, State.READY);
            return backend;
        }

        void terminate(int pod) {
            workload.pod("cart-" + pod).delete();
            mark(pod, State.TERMINATING);
        }

        void remove(int pod) {
            mark(pod, State.STOPPED);
            workload.pod("cart-" + pod).withGracePeriod(0).delete();
            slice.remove(pod);
            write();
        }

        private void mark(int pod, State state) {
            slice.put(pod, Workload.endpoint("cart-" + pod, ip(pod), state));
            write();
        }

        private void write() {
            workload.writeSlice("a", PORTS, List.copyOf(slice.values()));
        }

        private static String ip(int pod) {
            return "10.244.0." + (10 + pod);
        }
    }

    private static Program isolated(Lab lab, String... command) {
        // Through env, so that a missing unshare is an exit status like any other.
        return lab.start(
                "namespace",
                Map.of(),
                Stream.of(List.of("env"), ISOLATED, List.of(command))
                        .flatMap(List::stream)
                        .toList());
    }
}
