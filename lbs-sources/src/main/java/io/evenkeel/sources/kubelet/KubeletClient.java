package io.evenkeel.sources.kubelet;

import com.google.common.base.Throwables;
import com.google.common.io.ByteStreams;
import io.evenkeel.sources.kubelet.CpuReader.CpuTime;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.kubernetes.ApiServer;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import java.io.IOException;
import java.io.InputStream;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLPeerUnverifiedException;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads one node's kubelet, at the address that its Node states. After a failure it looks that up again. */
final class KubeletClient implements CpuReader.Kubelet {
    static final int MAX_PAGE_BYTES = 16 << 20;

    /** The order in which metrics-server is deployed to try them. */
    private static final List<String> ADDRESS_TYPES = List.of("InternalIP", "ExternalIP", "Hostname");

    private static final int USUAL_PORT = 10_250;

    private static final String CERTIFICATE_REMEDY =
            "give the kubelets certificates from the cluster's authority, with `serverTLSBootstrap: true`";

    private final ApiServer server;
    private final String node;
    private @Nullable OkHttpClient http;
    private @Nullable HttpUrl url;

    KubeletClient(ApiServer server, String node) {
        this.server = server;
        this.node = node;
    }

    @Override
    public Map<PodName, CpuTime> read() throws IOException {
        if (http == null) {
            http = server.kubelets().client(node);
        }
        HttpUrl target = url != null ? url : locate();
        url = null;
        Request request = new Request.Builder()
                .url(target)
                .header("Accept", "text/plain")
                .header("User-Agent", "evenkeel")
                .build();
        try (Response response = http.newCall(request).execute()) {
            Map<PodName, CpuTime> page = page(response);
            url = target;
            return page;
        } catch (IOException e) {
            throw explain(e, target);
        }
    }

    private HttpUrl locate() throws IOException {
        JsonNode status = server.get("api/v1/nodes/" + node, Map.of(), JsonNode.class, "get nodes")
                .path("status");
        String host = ADDRESS_TYPES.stream()
                .flatMap(type -> status.path("addresses")
                        .valueStream()
                        .filter(address -> address.path("type").asString().equals(type)))
                .map(address -> address.path("address").asString())
                .findFirst()
                .orElseThrow(() -> new ReadFailure("node " + node + " has no address", "check that its kubelet runs"));
        int port = status.at("/daemonEndpoints/kubeletEndpoint/Port").asInt(0);
        return new HttpUrl.Builder()
                .scheme("https")
                .host(host)
                .port(port > 0 ? port : USUAL_PORT)
                .encodedPath("/metrics/resource")
                .build();
    }

    private Map<PodName, CpuTime> page(Response response) throws IOException {
        if (response.code() == 401) {
            throw new ReadFailure(
                    "the kubelet of " + node + " does not accept the worker's credentials",
                    "set `authentication.webhook.enabled: true` in the kubelets' configuration");
        } else if (response.code() == 403) {
            throw ReadFailure.forbidden("get nodes/metrics");
        } else if (response.code() != 200) {
            throw new IOException("it answers with status " + response.code());
        }
        InputStream body = response.body().byteStream();
        var page = ResourcePage.read(ByteStreams.limit(body, MAX_PAGE_BYTES));
        if (body.read() >= 0) {
            throw new IOException("its page is over " + (MAX_PAGE_BYTES >> 20) + " MiB");
        }
        return page;
    }

    private ReadFailure explain(IOException failure, HttpUrl target) {
        String subject = "the kubelet of " + node;
        if (failure instanceof SSLPeerUnverifiedException) {
            return new ReadFailure(
                    subject + " has a certificate that names neither it nor " + target.host(), CERTIFICATE_REMEDY);
        }
        if (Throwables.getCausalChain(failure).stream().anyMatch(CertificateException.class::isInstance)) {
            return new ReadFailure(
                    subject + " has no valid certificate from the cluster's authority", CERTIFICATE_REMEDY);
        }
        return ReadFailure.of(subject, failure, "let workers reach the kubelets' port " + target.port());
    }
}
