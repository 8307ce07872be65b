package io.evenkeel.lab.access;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.util.concurrent.UncheckedExecutionException;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Authority;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A worker and a proxy, with mutual TLS on every listener, between them, and to their etcd. */
final class SecuredDatacenter {
    static final int MAX_STREAMS = 8;
    static final String ROLES = "spiffe://example.test/evenkeel";

    private static final String CALLERS = """
            callers:
              - name: evenkeel
                certificate: spiffe://example.test/evenkeel
                rights: [read, report, operate]
                services: ["*"]
              - {name: envoy, certificate: envoy.example.test, rights: [read]}
              - {name: viewer, token_file: viewer, rights: [read]}
              - {name: shop, token_file: shop, rights: [report], services: [cart, "shop-*"]}
              - {name: operator, token_file: operator, rights: [operate]}
              - {name: temp, token_file: temp, rights: [report], services: [temp]}
            """;

    final Lab lab;
    final Authority authority;
    final Identity workerIdentity;
    final Path accessFile;

    /** The proxy's {@code --tls-ca}. */
    final Path proxyTrust;

    final Server worker;
    final Server proxy;

    /** Every token and password that the processes were given or shown. */
    final List<String> secrets = new CopyOnWriteArrayList<>();

    SecuredDatacenter(Lab lab) throws IOException {
        this.lab = lab;
        authority = new Authority(lab.newPath("ca.pem"));
        accessFile =
                Files.writeString(Files.createDirectory(lab.newPath("access")).resolve("access.yaml"), CALLERS);
        for (String caller : List.of("viewer", "shop", "operator", "temp")) {
            replace(tokenFile(caller), newSecret() + "\n");
        }
        Certificates ofStore = Certificates.create(lab.newPath("store"), "127.0.0.1");
        StoreCluster etcd = StoreCluster.etcd(ofStore);
        lab.own(etcd::close);
        List<String> common = List.of(
                "--store=" + etcd.address(),
                "--store-ca=" + ofStore.ca(),
                "--store-cert=" + ofStore.clientCertificate(),
                "--store-key=" + ofStore.clientKey(),
                "--store-user=evenkeel",
                "--store-password-file=" + lab.newFile("password", newSecret()),
                "--tls-client-ca=" + authority.file(),
                "--access=" + accessFile,
                "--max-streams=" + MAX_STREAMS);
        workerIdentity = identity("worker", "127.0.0.1", ROLES);
        proxyTrust = Files.copy(authority.file(), lab.newPath("proxy-ca.pem"));
        worker = launch("worker", workerIdentity, authority.file(), common);
        proxy = launch("proxy", identity("proxy", "127.0.0.1", ROLES), proxyTrust, common);
        awaitReady(worker);
        awaitReady(proxy);
    }

    private Server launch(String role, Identity identity, Path trust, List<String> common) {
        List<String> flags = new ArrayList<>(common);
        flags.addAll(identity.flags());
        flags.add("--tls-ca=" + trust);
        return Server.launch(lab, role, flags.toArray(String[]::new));
    }

    private void awaitReady(Server server) throws IOException {
        Visitor probe = visitor(null, null);
        Lab.await("readiness over TLS")
                .ignoreException(UncheckedExecutionException.class)
                .until(() -> {
                    server.program().requireAlive();
                    return probe.get(server.http(), "/readyz").statusCode() == 200;
                });
    }

    Identity identity(String commonName, String... alternatives) throws IOException {
        return Identity.issue(lab, authority, commonName, alternatives);
    }

    Visitor visitor(@Nullable Identity identity, @Nullable String token) throws IOException {
        return new Visitor(lab, authority.file(), identity, token);
    }

    /** One of the callers that have a token. */
    Visitor caller(String name) throws IOException {
        return visitor(null, Files.readString(tokenFile(name)).strip());
    }

    Path tokenFile(String caller) {
        return accessFile.resolveSibling(caller);
    }

    String newSecret() {
        String secret = UUID.randomUUID().toString();
        secrets.add(secret);
        return secret;
    }

    /** In one step, as a deployment tool would. */
    void replace(Path file, String content) throws IOException {
        Files.move(lab.newFile("next", content), file, ATOMIC_MOVE);
    }

    /** Makes a change, and waits until the server has logged this once more. */
    void awaitLog(Server server, String text, Change change) throws IOException {
        int before = server.program().log().length();
        change.make();
        Lab.await("the log to say " + text).until(() -> server.program().log().indexOf(text, before) >= 0);
    }

    interface Change {
        void make() throws IOException;
    }
}
