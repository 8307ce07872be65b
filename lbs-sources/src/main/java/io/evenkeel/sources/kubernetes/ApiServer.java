package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.HostPort;
import io.evenkeel.sources.kubernetes.access.ClusterAccess;
import io.evenkeel.sources.kubernetes.access.KubeletAccess;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import okhttp3.HttpUrl;
import tools.jackson.core.type.TypeReference;

/**
 * A client of one API server, set up from what it is given alone: fabric8's search of {@code ~/.kube} and the
 * environment is never run. It dials nothing until it is used.
 */
public final class ApiServer implements AutoCloseable {
    /** A paged list is also a consistent one, which a lagging replica of the API server cannot take back in time. */
    private static final long PAGE = 500;

    /** It doubles up to 8 s. */
    private static final int FIRST_RETRY_MILLIS = 250;

    private static final int REQUEST_TIMEOUT_MILLIS = 30_000;

    /** A watch whose ping has no answer by the next is taken for dead, and resumed on a new connection. */
    private static final long PING_MILLIS = 15_000;

    private static final int MAX_ANSWER_BYTES = 64 << 20;

    private final WatchRenewal renewal = new WatchRenewal();
    private final ClusterAccess access;
    private final KubernetesClient client;

    /** An informer that has not been started, and how many watches of its resource the server has accepted. */
    record Feed<T>(SharedIndexInformer<T> informer, LongSupplier watches) {}

    private ApiServer(ClusterAccess access) {
        this.access = access;
        Config config = Config.empty();
        config.setMasterUrl(access.url());
        config.setWatchReconnectInterval(FIRST_RETRY_MILLIS);
        config.setRequestTimeout(REQUEST_TIMEOUT_MILLIS);
        config.setWebsocketPingInterval(PING_MILLIS);
        // Informers retry. Retries within a request would only keep the cause of a failure from the log.
        config.setRequestRetryBackoffLimit(0);
        config.setHttp2Disable(true);
        config.setUserAgent("evenkeel");
        client = new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(new EmptyLists())
                .withHttpClientFactory(access)
                .withHttpClientBuilderConsumer(
                        http -> access.authenticate(http.addOrReplaceInterceptor("metadata", new MetadataOnly())
                                .addOrReplaceInterceptor("renewal", renewal)))
                .build();
    }

    /** The server and user of a file's current context. */
    public static ApiServer fromKubeconfig(String field, Path file) {
        return new ApiServer(ClusterAccess.fromKubeconfig(field, file));
    }

    /** A pod's own cluster. Kubernetes mounts its {@code token} and {@code ca.crt} in the folder {@code account}. */
    public static ApiServer fromPod(HostPort server, Path account) {
        return new ApiServer(ClusterAccess.fromPod(server, account));
    }

    /**
     * Reads one object or list whole, and blocks until it has.
     *
     * @param right what RBAC must grant for it, such as {@code get nodes}
     * @throws FileNotFoundException if there is no such thing
     */
    public <T> T get(String path, Map<String, String> query, Class<T> type, String right) throws IOException {
        HttpUrl.Builder url = HttpUrl.get(url()).newBuilder().addPathSegments(path);
        query.forEach(url::addQueryParameter);
        HttpClient http = client.getHttpClient();
        HttpRequest request = http.newHttpRequestBuilder()
                .uri(url.toString())
                .header("Accept", "application/json")
                .timeout(REQUEST_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .build();
        BoundedBody body = new BoundedBody(MAX_ANSWER_BYTES);
        int status = body.read(http, request, Duration.ofMillis(REQUEST_TIMEOUT_MILLIS));
        return switch (status) {
            case 200 -> client.getKubernetesSerialization().unmarshal(body.stream(), type);
            case 403 -> throw ReadFailure.forbidden(right);
            case 404 -> throw new FileNotFoundException(path + " does not exist");
            default -> throw new IOException("the API server answers with status " + status);
        };
    }

    /** Throws if this user's credentials must not be shown to kubelets. */
    public KubeletAccess kubelets() throws ReadFailure {
        return access.kubelets();
    }

    String url() {
        return client.getMasterUrl().toString();
    }

    Feed<Service> services(String namespace) {
        return feed(Service.class, namespace);
    }

    Feed<EndpointSlice> slices(String namespace) {
        return feed(EndpointSlice.class, namespace);
    }

    /** These pods have neither spec nor status. */
    Feed<Pod> podMetadata(String namespace) {
        return feed(Pod.class, namespace);
    }

    @Override
    public void close() {
        client.close();
    }

    /** Its own cache keeps only names and versions. */
    private <T extends HasMetadata> Feed<T> feed(Class<T> kind, String namespace) {
        var all = client.resources(kind);
        SharedIndexInformer<T> informer = (namespace.equals(Annotations.EVERYWHERE)
                        ? all.inAnyNamespace()
                        : all.inNamespace(namespace))
                .withLimit(PAGE)
                .runnableInformer(0)
                .removeNamespaceIndex()
                .itemStore(new ReducedStateItemStore<>(
                        ReducedStateItemStore.NAME_KEY_STATE, kind, client.getKubernetesSerialization()));
        return new Feed<>(informer, () -> renewal.count(namespace, HasMetadata.getPlural(kind)));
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

    /** For informers, has the API server leave out the bulk of each pod, secrets in its environment included. */
    private static final class MetadataOnly implements Interceptor {
        @Override
        public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
            if (request.uri().getPath().endsWith("/pods") && request.header("Accept") == null) {
                boolean watch = WatchRenewal.isWatch(request);
                builder.setHeader(
                        "Accept",
                        "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata" + (watch ? "" : "List"));
            }
        }
    }
}
