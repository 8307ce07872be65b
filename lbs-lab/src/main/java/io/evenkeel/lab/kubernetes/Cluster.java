package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.Preconditions;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** kube-apiserver and its etcd, on loopback, with RBAC on and the rules that Evenkeel ships applied. */
final class Cluster {
    private final Lab lab;
    private final HostPort address = Ports.free();
    private final HostPort etcd = Ports.free();
    private final Path certificates;
    private final Authority nodeAuthority;
    private final Path authorities;
    private final Path adminConfig;
    private final Program program;
    private final KubernetesClient admin;

    Cluster(Lab lab) {
        Preconditions.checkState(OwnNetwork.isEntered(), "the addresses of pods and nodes are ours only in OwnNetwork");
        this.lab = lab;
        String apiServer = Peer.KUBE_APISERVER.program();
        String token = UUID.randomUUID().toString();
        Path signingKey = lab.newFile("accounts.key", newKey());
        certificates = lab.newPath("certificates");
        program = lab.start(
                "kube-apiserver",
                Map.of(),
                List.of(
                        apiServer,
                        "--etcd-servers=" + startEtcd(lab, etcd),
                        "--bind-address=" + address.host(),
                        "--advertise-address=" + address.host(),
                        "--secure-port=" + address.port(),
                        "--cert-dir=" + certificates,
                        "--token-auth-file=" + lab.newFile("tokens.csv", token + ",admin,admin,system:masters\n"),
                        "--authorization-mode=RBAC",
                        "--service-account-issuer=https://" + address,
                        "--service-account-key-file=" + signingKey,
                        "--service-account-signing-key-file=" + signingKey,
                        "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112",
                        "--disable-admission-plugins=ServiceAccount",
                        "--endpoint-reconciler-type=none"));
        Lab.await("kube-apiserver's certificate").until(() -> {
            program.requireAlive();
            return Files.exists(certificates.resolve("apiserver.key"));
        });
        try {
            nodeAuthority = new Authority(lab.newPath("nodes.crt"));
            authorities = lab.newFile(
                    "ca.crt",
                    Files.readString(certificates.resolve("apiserver.crt")) + Files.readString(nodeAuthority.file()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        adminConfig = kubeconfig(token);
        Config config = Config.fromKubeconfig(adminConfig.toFile());
        config.setRequestRetryBackoffLimit(0);
        config.setRequestTimeout((int) Lab.PATIENCE.toMillis());
        config.setHttp2Disable(true);
        admin = new KubernetesClientBuilder().withConfig(config).build();
        lab.own(admin);
        awaitReady();
        createNamespace("evenkeel");
        kubectl("apply", "-f", Tools.deployed("kubernetes/rbac.yaml").toString());
    }

    /** Starts some of Kubernetes' own controllers. Nothing schedules or runs the pods that they make. */
    void startControllers(String... names) {
        lab.start(
                "kube-controller-manager",
                Map.of(),
                List.of(
                        Peer.KUBE_CONTROLLER_MANAGER.program(),
                        "--kubeconfig=" + adminConfig,
                        "--controllers=" + String.join(",", names),
                        "--leader-elect=false",
                        "--horizontal-pod-autoscaler-sync-period=500ms",
                        "--horizontal-pod-autoscaler-downscale-stabilization=0s",
                        "--secure-port=0"));
    }

    @CanIgnoreReturnValue
    String kubectl(String... arguments) {
        return Tools.run(lab, command(Peer.KUBECTL, arguments));
    }

    /** The command line of kubectl or Helm, as this cluster's administrator. */
    List<String> command(Peer tool, String... arguments) {
        return Stream.concat(Stream.of(tool.program(), "--kubeconfig=" + adminConfig), Stream.of(arguments))
                .toList();
    }

    HostPort etcd() {
        return etcd;
    }

    KubernetesClient admin() {
        return admin;
    }

    HostPort address() {
        return address;
    }

    Path authority() {
        return authorities;
    }

    /** It is in {@link #authority}, as the one that signs kubelets' certificates is in a real cluster's. */
    Authority nodeAuthority() {
        return nodeAuthority;
    }

    Program program() {
        return program;
    }

    void restart() {
        program.restart();
        awaitReady();
    }

    void createNamespace(String name) {
        admin.resource(new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .endMetadata()
                        .build())
                .create();
    }

    void apply(String yaml) {
        admin.load(new ByteArrayInputStream(yaml.getBytes(US_ASCII))).create();
    }

    /** Has the API server pass version v1beta1 of an API group on to an HTTPS server on loopback. */
    void aggregate(String group, int port) {
        apply("""
                apiVersion: v1
                kind: Service
                metadata: {name: %2$s, namespace: evenkeel}
                spec: {type: ExternalName, externalName: 127.0.0.1}
                ---
                apiVersion: apiregistration.k8s.io/v1
                kind: APIService
                metadata: {name: v1beta1.%1$s}
                spec:
                  group: %1$s
                  version: v1beta1
                  groupPriorityMinimum: 100
                  versionPriority: 100
                  insecureSkipTLSVerify: true
                  service: {name: %2$s, namespace: evenkeel, port: %3$d}
                """.formatted(group, group.replace('.', '-'), port));
    }

    /** A token of a service account. */
    String token(String namespace, String account) {
        return admin.serviceAccounts()
                .inNamespace(namespace)
                .withName(account)
                .tokenRequest()
                .getStatus()
                .getToken();
    }

    /** Grants what the shipped RBAC does, and no more. */
    Path kubeconfig() {
        return kubeconfig(token("evenkeel", "evenkeel"));
    }

    Path kubeconfig(String token) {
        return lab.newFile("kubeconfig", """
                apiVersion: v1
                kind: Config
                current-context: lab
                contexts: [{name: lab, context: {cluster: lab, user: lab}}]
                clusters: [{name: lab, cluster: {server: 'https://%s', certificate-authority: '%s'}}]
                users: [{name: lab, user: {token: '%s'}}]
                """.formatted(address, authority(), token));
    }

    private void awaitReady() {
        Lab.await("kube-apiserver to be ready")
                .ignoreExceptionsInstanceOf(KubernetesClientException.class)
                .until(() -> {
                    program.requireAlive();
                    return "ok".equals(admin.raw("/readyz"));
                });
    }

    private static String startEtcd(Lab lab, HostPort address) {
        String clients = "http://" + address;
        String peers = "http://" + Ports.free();
        lab.start(
                "etcd",
                Map.of(),
                List.of(
                        "etcd",
                        "--data-dir=" + lab.newPath("etcd"),
                        "--listen-client-urls=" + clients,
                        "--advertise-client-urls=" + clients,
                        "--listen-peer-urls=" + peers,
                        "--initial-advertise-peer-urls=" + peers,
                        "--initial-cluster=default=" + peers));
        return clients;
    }

    private static String newKey() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return "-----BEGIN PRIVATE KEY-----\n"
                    + Base64.getMimeEncoder()
                            .encodeToString(
                                    generator.generateKeyPair().getPrivate().getEncoded())
                    + "\n-----END PRIVATE KEY-----\n";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
