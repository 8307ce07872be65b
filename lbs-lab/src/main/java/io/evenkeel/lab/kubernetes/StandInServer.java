package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.testkit.Authority;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** HTTPS on loopback, for the stand-ins. */
final class StandInServer {
    private StandInServer() {}

    /** Returns its port. */
    static int start(Lab lab, Authority issuer, String name, HttpHandler handler)
            throws IOException, GeneralSecurityException {
        Path certificate = lab.newPath("stand-in.crt");
        Path key = lab.newPath("stand-in.key");
        issuer.issue("stand-in", certificate, key, name);
        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(SSLUtils.sslContext(
                SSLUtils.keyManagers(null, certificate.toString(), null, key.toString(), "EC", "", null, ""),
                SSLUtils.trustManagers(null, issuer.file().toString(), false, null, null))));
        server.createContext("/", handler);
        ExecutorService threads = Executors.newCachedThreadPool();
        lab.own(threads::shutdownNow);
        server.setExecutor(threads);
        server.start();
        lab.own(() -> server.stop(0));
        return server.getAddress().getPort();
    }

    static void answer(HttpExchange exchange, int status, String type, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }
}
