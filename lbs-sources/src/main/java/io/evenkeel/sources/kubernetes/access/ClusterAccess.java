package io.evenkeel.sources.kubernetes.access;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Suppliers;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.fabric8.kubernetes.api.model.AuthInfoBuilder;
import io.fabric8.kubernetes.api.model.AuthProviderConfig;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ClusterBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.X509TrustManager;
import okhttp3.ConnectionPool;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;

/** Makes HTTP clients that reach one API server as one user. Nothing is dialled or run until they are used. */
public final class ClusterAccess extends OkHttpClientFactory {
    private final HttpUrl server;
    private final String serverName;
    private final boolean insecure;
    private final X509TrustManager trust;
    private final Optional<ProxyUrl> proxy;
    private final CredentialCache credentials;
    private final Optional<TokenRefreshInterceptor> oidc;
    private final Optional<String> barToKubelets;
    private final Supplier<KubeletAccess> kubelets;

    private ClusterAccess(Kubeconfig config, UnaryOperator<Kubeconfig> refresh) throws UnusableFieldException {
        Cluster cluster = config.cluster();
        server = server(nullToEmpty(cluster.getServer()));
        serverName = isNullOrEmpty(cluster.getTlsServerName()) ? server.host() : cluster.getTlsServerName();
        insecure = Boolean.TRUE.equals(cluster.getInsecureSkipTlsVerify());
        Optional<String> authority = server.isHttps() ? config.authority() : Optional.empty();
        if (insecure && authority.isPresent()) {
            throw new UnusableFieldException("certificate-authority", "or insecure-skip-tls-verify, and not both");
        }
        trust = insecure ? PemKeys.trustingAnyone() : PemKeys.trustManager("certificate-authority", authority);
        proxy = isNullOrEmpty(cluster.getProxyUrl())
                ? Optional.empty()
                : Optional.of(new ProxyUrl(cluster.getProxyUrl()));
        // Like kubectl, it lets no secret cross a network in plain text.
        if (server.isHttps() || (isLoopback(server.host()) && proxy.isEmpty())) {
            ApiCredential.check(config);
            credentials = new CredentialCache(() -> ApiCredential.of(refresh.apply(config)));
            oidc = oidc(config);
        } else {
            credentials = new CredentialCache(() -> ApiCredential.NONE);
            oidc = Optional.empty();
        }
        barToKubelets = barToKubelets(config, authority.isPresent());
        kubelets = Suppliers.memoize(() -> new KubeletAccess(trust, credentials, proxy));
    }

    /** The cluster and user of a file's current context. A refusal names the field that cannot be followed. */
    public static ClusterAccess fromKubeconfig(String flag, Path file) {
        try {
            return new ClusterAccess(Kubeconfig.readCurrentContext(file), Kubeconfig::reread);
        } catch (UnusableFieldException e) {
            throw new InvalidValueException(flag, file, String.valueOf(e.getMessage()));
        }
    }

    /** A pod's own cluster. Kubernetes mounts its {@code token} and {@code ca.crt} in the folder {@code account}. */
    public static ClusterAccess fromPod(HostPort server, Path account) {
        Cluster cluster = new ClusterBuilder()
                .withServer("https://" + server)
                .withCertificateAuthority("ca.crt")
                .build();
        Kubeconfig implied = new Kubeconfig(
                account.resolve("token"),
                "",
                cluster,
                new AuthInfoBuilder().withTokenFile("token").build());
        try {
            return new ClusterAccess(implied, UnaryOperator.identity());
        } catch (UnusableFieldException e) {
            throw new InvalidValueException("service account", account, "a token and a ca.crt that can be loaded");
        }
    }

    public String url() {
        return server.toString();
    }

    /** Throws if this user's credentials must not be shown to kubelets. */
    public KubeletAccess kubelets() throws ReadFailure {
        if (barToKubelets.isPresent()) {
            throw new ReadFailure(
                    "kubelets are not asked under a kubeconfig " + barToKubelets.get(),
                    "use a service account's token, and the cluster's `certificate-authority`");
        }
        return kubelets.get();
    }

    /** To be called on each builder that this factory has made. */
    public void authenticate(HttpClient.Builder client) {
        client.addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, oidc.orElse(null));
    }

    @Override
    protected void additionalConfig(OkHttpClient.Builder client) {
        HostnameVerifier standard = client.build().hostnameVerifier();
        client.sslSocketFactory(new ApiSocketFactory(serverName, trust, credentials), trust)
                .hostnameVerifier((host, session) -> insecure || standard.verify(serverName, session))
                .addInterceptor(credentials)
                // Requests are rare. An idle connection may have died, or its certificate may have expired.
                .connectionPool(new ConnectionPool(0, 1, TimeUnit.SECONDS));
        proxy.ifPresent(url -> url.applyTo(client));
    }

    /** A kubelet ignores impersonation, so it would grant what the user did not ask for. */
    private static Optional<String> barToKubelets(Kubeconfig config, boolean hasAuthority) {
        if (!hasAuthority) {
            return Optional.of("with no certificate-authority to verify them by");
        }
        return isNullOrEmpty(config.user().getAs()) && config.user().getAuthProvider() == null
                ? Optional.empty()
                : Optional.of("with `as` or `auth-provider`");
    }

    /** kubectl takes a bare host and port for plain HTTP. */
    private static HttpUrl server(String text) throws UnusableFieldException {
        HttpUrl url = HttpUrl.parse(text.contains("://") ? text : "http://" + text);
        if (url == null || !url.username().isEmpty()) {
            throw new UnusableFieldException("server", "to be a URL with no user in it, such as https://10.0.0.1:6443");
        }
        return url.newBuilder().query(null).fragment(null).build();
    }

    private static boolean isLoopback(String host) {
        return InetAddresses.isInetAddress(host)
                ? InetAddresses.forString(host).isLoopbackAddress()
                : host.equals("localhost");
    }

    /** The one provider that kubectl still has. fabric8 refreshes its token, and writes that back to the file as kubectl does. */
    private static Optional<TokenRefreshInterceptor> oidc(Kubeconfig config) throws UnusableFieldException {
        AuthProviderConfig provider = config.user().getAuthProvider();
        if (provider == null || !isNullOrEmpty(config.user().getToken())) {
            return Optional.empty();
        }
        if (!"oidc".equals(provider.getName()) || config.user().getExec() != null) {
            throw new UnusableFieldException(
                    "auth-provider", "to be oidc, with no exec beside it; the others are plugins now");
        }
        try {
            return Optional.of(new TokenRefreshInterceptor(
                    Config.fromKubeconfig(config.file().toFile()), new OkHttpClientFactory(), Instant.now()));
        } catch (RuntimeException e) {
            throw new UnusableFieldException("auth-provider", "in a plain file that can be read again");
        }
    }
}
