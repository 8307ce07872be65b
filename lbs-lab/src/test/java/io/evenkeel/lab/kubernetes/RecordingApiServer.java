package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/** Answers each request with what it showed of its sender. A token of {@code revoked} gets 401. */
final class RecordingApiServer implements Closeable {
    private final HttpsServer server =
            HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    RecordingApiServer(Authority authority, Path folder, String... names) throws IOException, GeneralSecurityException {
        Path certificate = folder.resolve(port() + ".crt");
        Path key = folder.resolve(port() + ".key");
        authority.issue("api", certificate, key, names);
        SSLContext tls = SSLUtils.sslContext(
                SSLUtils.keyManagers(null, certificate.toString(), null, key.toString(), "EC", "", null, ""),
                SSLUtils.trustManagers(null, authority.file().toString(), false, null, null));
        server.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters connection) {
                SSLParameters parameters = tls.getDefaultSSLParameters();
                parameters.setWantClientAuth(true);
                connection.setSSLParameters(parameters);
            }
        });
        server.createContext("/", RecordingApiServer::answer);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private static void answer(HttpExchange exchange) throws IOException {
        Map<String, Object> seen = new TreeMap<>();
        exchange.getRequestHeaders().forEach((name, values) -> {
            if (name.matches("Authorization|Impersonate-.*")) {
                seen.put(name, values);
            }
        });
        SSLSession session = ((HttpsExchange) exchange).getSSLSession();
        ((ExtendedSSLSession) session)
                .getRequestedServerNames()
                .forEach(name -> seen.put("name", ((SNIHostName) name).getAsciiName()));
        try {
            seen.put("certificate", session.getPeerPrincipal());
        } catch (SSLPeerUnverifiedException e) {
            seen.put("certificate", "none");
        }
        byte[] body = ("seen " + seen + "\n").getBytes(UTF_8);
        exchange.sendResponseHeaders(
                List.of("Bearer revoked").equals(seen.get("Authorization")) ? 401 : 200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }
}
