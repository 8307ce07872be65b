package io.evenkeel.sources.kubernetes;

import com.google.common.base.Throwables;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import tools.jackson.core.type.TypeReference;

/**
 * A client of one API server, set up from what it is given alone: fabric8's search of {@code ~/.kube} and the
 * environment is never run. It dials nothing until an informer starts.
 */
public final class ApiServer implements AutoCloseable {
    /** A paged list is also a consistent one, which a lagging replica of the API server cannot take back in time. */
    private static final long PAGE = 500;

    /** It doubles up to 8 s. */
    private static final int FIRST_RETRY_MILLIS = 250;

    private static final int REQUEST_TIMEOUT_MILLIS = 30_000;

    private final KubernetesClient client;

    private ApiServer(Config config) {
        config.setWatchReconnectInterval(FIRST_RETRY_MILLIS);
        config.setRequestTimeout(REQUEST_TIMEOUT_MILLIS);
        // Informers retry. Retries within a request would only keep the cause of a failure from the log.
        config.setRequestRetryBackoffLimit(0);
        // Java 17 notices a dead HTTP/2 connection only when TCP does, and would send every retry down it.
        config.setHttp2Disable(true);
        config.setUserAgent("evenkeel");
        client = new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(new EmptyLists())
                .withHttpClientFactory(new JdkHttpClientFactory())
                .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("metadata", new MetadataOnly()))
                .build();
    }

    /** The server and user of a file's current context. */
    public static ApiServer fromKubeconfig(String field, Path file) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new InvalidValueException(field, file, "a file that can be read");
        }
        io.fabric8.kubernetes.api.model.Config parsed;
        try {
            parsed = KubeConfigUtils.parseConfig(file.toFile());
        } catch (RuntimeException e) {
            // The parser quotes the file, which holds secrets.
            throw new InvalidValueException(field, file, "a kubeconfig in YAML or JSON");
        }
        Context context = parsed.getContexts().stream()
                .filter(named -> Objects.equals(named.getName(), parsed.getCurrentContext()))
                .findFirst()
                .map(NamedContext::getContext)
                .orElse(null);
        // Without this, fabric8 falls back on a server of its own choosing.
        if (context == null || !hasServer(parsed, context)) {
            throw new InvalidValueException(
                    field, file, "a current-context whose cluster has a server that starts with https:// or http://");
        }
        try {
            Config config = Config.fromKubeconfig(file.toFile());
            for (NamedAuthInfo user : parsed.getUsers()) {
                if (Objects.equals(user.getName(), context.getUser())
                        && user.getUser() != null
                        && user.getUser().getTokenFile() != null) {
                    useTokenFile(config, file.resolveSibling(user.getUser().getTokenFile()));
                }
            }
            return new ApiServer(config);
        } catch (RuntimeException e) {
            throw new InvalidValueException(
                    field, file, "credentials that can be loaded (" + Throwables.getRootCause(e) + ")");
        }
    }

    /** A pod's own cluster. Kubernetes mounts its {@code token} and {@code ca.crt} in the folder {@code account}. */
    public static ApiServer fromPod(HostPort server, Path account) {
        try {
            Config config = Config.empty();
            config.setMasterUrl("https://" + server);
            config.setCaCertFile(account.resolve("ca.crt").toString());
            useTokenFile(config, account.resolve("token"));
            return new ApiServer(config);
        } catch (RuntimeException e) {
            throw new InvalidValueException(
                    "service account",
                    account,
                    "a token and a ca.crt that can be loaded (" + Throwables.getRootCause(e) + ")");
        }
    }

    String url() {
        return client.getMasterUrl().toString();
    }

    SharedIndexInformer<Service> services(String namespace) {
        return informer(Service.class, namespace);
    }

    SharedIndexInformer<EndpointSlice> slices(String namespace) {
        return informer(EndpointSlice.class, namespace);
    }

    /** These pods have neither spec nor status. */
    SharedIndexInformer<Pod> podMetadata(String namespace) {
        return informer(Pod.class, namespace);
    }

    @Override
    public void close() {
        client.close();
    }

    /** Its own cache keeps only names and versions. */
    private <T extends HasMetadata> SharedIndexInformer<T> informer(Class<T> kind, String namespace) {
        var all = client.resources(kind);
        return (namespace.equals(Annotations.EVERYWHERE) ? all.inAnyNamespace() : all.inNamespace(namespace))
                .withLimit(PAGE)
                .runnableInformer(0)
                .removeNamespaceIndex()
                .itemStore(new ReducedStateItemStore<>(
                        ReducedStateItemStore.NAME_KEY_STATE, kind, client.getKubernetesSerialization()));
    }

    private static boolean hasServer(io.fabric8.kubernetes.api.model.Config parsed, Context context) {
        return parsed.getClusters().stream()
                .anyMatch(named -> Objects.equals(named.getName(), context.getCluster())
                        && named.getCluster() != null
                        && String.valueOf(named.getCluster().getServer()).matches("https?://.+"));
    }

    /** It is read for each request, since the kubelet replaces it before it expires. */
    private static void useTokenFile(Config config, Path file) {
        config.setOauthTokenProvider(() -> {
            try {
                return Files.readString(file).strip();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        var unused = config.getOauthTokenProvider().getToken();
    }

    /** An empty list of metadata comes as {@code "items": null}, on which an informer fails. */
    private static final class EmptyLists extends KubernetesSerialization {
        @Override
        public <T> T unmarshal(InputStream json, TypeReference<T> type) {
            T value = super.unmarshal(json, type);
            if (value instanceof PodList pods && pods.getItems() == null) {
                pods.setItems(List.of());
            }
            return value;
        }
    }

    /** Has the API server leave out the bulk of each pod, secrets in its environment included. */
    private static final class MetadataOnly implements Interceptor {
        @Override
        public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
            if (request.uri().getPath().endsWith("/pods")) {
                boolean watch = String.valueOf(request.uri().getQuery()).contains("watch=true");
                builder.setHeader(
                        "Accept",
                        "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata" + (watch ? "" : "List"));
            }
        }
    }
}
