package io.evenkeel.sources.kubernetes.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.net.Proxy;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;

/** A cluster's {@code proxy-url}. */
final class ProxyUrl {
    private static final String SOCKS = "socks5://";
    private static final int SOCKS_PORT = 1080;
    private static final String HEADER = "Proxy-Authorization";

    private final Proxy proxy;
    private final HttpUrl url;

    ProxyUrl(String text) throws UnusableFieldException {
        boolean socks = text.startsWith(SOCKS);
        HttpUrl parsed = HttpUrl.parse(socks ? "http://" + text.substring(SOCKS.length()) : text);
        if (parsed == null || parsed.isHttps() || (socks && !parsed.username().isEmpty())) {
            throw new UnusableFieldException("proxy-url", "to start with http://, or with socks5:// and no user");
        }
        url = parsed;
        int port = socks && !text.matches(".*:[0-9]+/?") ? SOCKS_PORT : url.port();
        proxy = new Proxy(
                socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP, InetSocketAddress.createUnresolved(url.host(), port));
    }

    void applyTo(OkHttpClient.Builder client) {
        client.proxy(proxy);
        if (!url.username().isEmpty()) {
            String login = Credentials.basic(url.username(), url.password(), UTF_8);
            client.proxyAuthenticator((route, refusal) -> refusal.request().header(HEADER) != null
                    ? null
                    : refusal.request().newBuilder().header(HEADER, login).build());
        }
    }
}
