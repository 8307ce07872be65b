package io.evenkeel.app.server;

import com.google.common.primitives.Ints;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.transport.process.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The flags for Kubernetes. */
public final class KubernetesOptions {
    private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
    private static final String NAMESPACE = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
    private static final String LABEL_KEY = "([-a-z0-9.]{1,253}/)?[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";

    private final Map<String, String> environment;
    private final Path account;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "Watch the cluster of this file's current context. Default: in a pod its cluster, else none.")
    private @Nullable Path kubeconfig;

    @Option(names = "--no-kubernetes", fallbackValue = "true", description = "Watch no cluster, even in a pod.")
    private boolean off;

    @Option(
            names = "--kubernetes-namespaces",
            paramLabel = "NAME",
            split = ",",
            description = "Watch only these namespaces. Default: all.")
    private @Nullable Set<String> namespaces;

    @Option(
            names = "--kubernetes-labels",
            paramLabel = "KEY",
            split = ",",
            description = "Give endpoints only these labels of their pods. Default: all.")
    private @Nullable Set<String> labels;

    @Option(
            names = "--kubernetes-cpu",
            paramLabel = "SOURCE",
            description = "Where to read pods' CPU: kubelet, which falls back to the metrics API; metrics-api; or none."
                    + " Default: kubelet.")
    private String cpu = "kubelet";

    /** Where the CPU of pods is read. */
    public enum CpuSource {
        KUBELET,
        METRICS_API,
        NONE
    }

    /** Kubernetes tells a pod of its API server in the environment. */
    public KubernetesOptions(Map<String, String> environment) {
        this(environment, ACCOUNT);
    }

    /** Looks for a pod's service account in the folder {@code account}. */
    public KubernetesOptions(Map<String, String> environment, Path account) {
        this.environment = environment;
        this.account = account;
    }

    /** Empty if there is no cluster to watch, and then no class of the Kubernetes client has been loaded. */
    public Optional<ApiServer> open() {
        if (kubeconfig != null) {
            if (off) {
                throw new Failure("--kubeconfig and --no-kubernetes contradict each other; give one");
            }
            return Optional.of(ApiServer.fromKubeconfig("--kubeconfig", kubeconfig));
        }
        String host = environment.getOrDefault("KUBERNETES_SERVICE_HOST", "");
        Integer port = Ints.tryParse(environment.getOrDefault("KUBERNETES_SERVICE_PORT", ""));
        if (off || host.isEmpty() || port == null) {
            return Optional.empty();
        }
        if (!Files.exists(account.resolve("token"))) {
            LoggerFactory.getLogger(KubernetesOptions.class)
                    .info("This pod has no service account token in {}, so Kubernetes is not watched", account);
            return Optional.empty();
        }
        return Optional.of(ApiServer.fromPod(new HostPort(host, port), account));
    }

    /** Empty for all. */
    public Set<String> namespaces() {
        return checked("--kubernetes-namespaces", namespaces, NAMESPACE, "namespaces, such as shop,billing");
    }

    /** Empty for all. */
    public Set<String> labels() {
        return checked("--kubernetes-labels", labels, LABEL_KEY, "keys of labels, such as shard,version");
    }

    public CpuSource cpu() {
        return switch (cpu) {
            case "kubelet" -> CpuSource.KUBELET;
            case "metrics-api" -> CpuSource.METRICS_API;
            case "none" -> CpuSource.NONE;
            default -> throw new InvalidValueException("--kubernetes-cpu", cpu, "kubelet, metrics-api or none");
        };
    }

    private static Set<String> checked(String flag, @Nullable Set<String> values, String pattern, String expected) {
        Set<String> given = values == null ? Set.of() : Set.copyOf(values);
        for (String value : given) {
            if (!value.matches(pattern)) {
                throw new InvalidValueException(flag, value, expected);
            }
        }
        return given;
    }
}
