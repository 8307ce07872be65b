package io.evenkeel.sources.kubernetes.access;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.X509TrustManager;
import okhttp3.ConnectionPool;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;

/**
 * Makes HTTP clients that reach kubelets as the cluster's user. A token opens the API server too, so it is sent only after the
 * kubelet has shown a certificate for its node from the cluster's own authority. Nothing can turn that check off.
 */
public final class KubeletAccess {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(10);

    /** A connection outlasts the time between two reads, and not the pause after several failures. */
    private static final int KEEP_ALIVE_SECONDS = 12;

    private final OkHttpClient shared;
    private final X509TrustManager trust;
    private final CredentialCache credentials;

    KubeletAccess(X509TrustManager trust, CredentialCache credentials, Optional<ProxyUrl> proxy) {
        this.trust = trust;
        this.credentials = credentials;
        OkHttpClient.Builder client = new OkHttpClient.Builder()
                .protocols(List.of(Protocol.HTTP_1_1))
                .followRedirects(false)
                .connectTimeout(CONNECT_TIMEOUT)
                .callTimeout(CALL_TIMEOUT)
                .connectionPool(new ConnectionPool(Integer.MAX_VALUE, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS))
                // A kubelet's refusal says nothing of the credential, so it is not fetched again for one.
                .addInterceptor(chain -> {
                    String value = credentials.get().headers().get("Authorization");
                    boolean token = value != null && value.startsWith("Bearer ");
                    return chain.proceed(
                            token
                                    ? chain.request()
                                            .newBuilder()
                                            .header("Authorization", String.valueOf(value))
                                            .build()
                                    : chain.request());
                });
        proxy.ifPresent(url -> url.applyTo(client));
        shared = client.build();
    }

    /** The certificate must name the node, or the host that is dialled. Keep the client, since it has the connection. */
    public OkHttpClient client(String node) {
        HostnameVerifier standard = shared.hostnameVerifier();
        return shared.newBuilder()
                .sslSocketFactory(new ApiSocketFactory(node, trust, credentials), trust)
                .hostnameVerifier((host, session) -> standard.verify(host, session) || standard.verify(node, session))
                .build();
    }
}
