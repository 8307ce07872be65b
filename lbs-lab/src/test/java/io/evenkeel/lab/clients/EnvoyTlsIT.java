package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Authority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code cluster.tls} in Envoy, against OpenSSL's server, whose page shows the client's certificate. */
@ExtendWith(LabExtension.class)
class EnvoyTlsIT {
    private static final String P256 = "ec -pkeyopt ec_paramgen_curve:P-256";

    private record Endpoint(String key, String flags, String name) {}

    @Test
    void itReachesEndpointsOfEveryUsualVersionKeyAndName(Lab lab, Server serve) {
        Map<String, Endpoint> endpoints = Map.of(
                "tls-1.3", new Endpoint(P256, "-tls1_3", "cart.test"),
                "tls-1.2", new Endpoint("rsa:2048", "-tls1_2", "cart.test"),
                "tls-p384", new Endpoint(P256.replace("256", "384"), "-tls1_2", "cart.test"),
                "tls-p521", new Endpoint(P256.replace("256", "521"), "-groups P-521", "cart.test"),
                "tls-ed25519", new Endpoint("ed25519", "-tls1_3", "cart.test"),
                "tls-wildcard", new Endpoint(P256, "-alpn h2,http/1.1", "Cart.Shop.Test"),
                "tls-address", new Endpoint(P256, "-tls1_3", "10.0.0.1"));
        endpoints.forEach((service, endpoint) -> {
            Path certificate = lab.newPath("certificate.pem");
            Path key = lab.newPath("key.pem");
            String request = "req -x509 -nodes -subj /CN=test -newkey %s -out %s -keyout %s -addext %s"
                    .formatted(
                            endpoint.key(),
                            certificate.getFileName(),
                            key.getFileName(),
                            "subjectAltName=DNS:cart.test,DNS:*.shop.test,IP:10.0.0.1");
            assertThat(openssl(lab, request).awaitExit()).isZero();
            serve.configure(
                    service,
                    "endpoints: ['%s']\ncluster: {tls: {server_name: %s, ca_file: '%s'}}"
                            .formatted(listen(lab, certificate, key, endpoint.flags()), endpoint.name(), certificate));
        });
        awaitPublished(serve, endpoints.keySet());

        Client client = Envoy.start(lab, serve.xds(), "--services=" + String.join(",", endpoints.keySet()))
                .client(HTTP1);

        assertThat(endpoints.keySet())
                .allSatisfy(service -> assertThat(client.call(service)).isInstanceOf(Answer.Served.class));
    }

    @ParameterizedTest
    @CsvSource({"true, false", "false, true"})
    void renewedFilesAreUsedWhetherTheyAreMovedIntoPlaceOrOverwritten(boolean ads, boolean delta, Lab lab, Server serve)
            throws IOException {
        Path ca = Files.createDirectory(lab.newPath("authorities")).resolve("ca.pem");
        Path certificate = Files.createDirectory(lab.newPath("identity")).resolve("client.pem");
        Path key = certificate.resolveSibling("client.key");
        new Authority(ca).issue("first", certificate, key);
        Authority next = new Authority(lab.newPath("next-ca.pem"));
        Path serverCertificate = lab.newPath("server.pem");
        Path serverKey = lab.newPath("server.key");
        next.issue("server", serverCertificate, serverKey, "cart.test");
        List<String> services = List.of("renewed-" + ads, "renewed-too-" + ads);
        String file = """
                endpoints: ['%s']
                cluster: {tls: {server_name: cart.test, ca_file: '%s', cert_file: '%s', key_file: '%s'}}
                """.formatted(listen(lab, serverCertificate, serverKey, "-Verify 1"), ca, certificate, key);
        services.forEach(service -> serve.configure(service, file));
        awaitPublished(serve, services);
        Envoy envoy = Envoy.launch(
                        lab,
                        serve.xds(),
                        ads ? printed -> printed : EnvoyIT::withoutAds,
                        "--delta=" + delta,
                        "--services=" + String.join(",", services))
                .awaitReady();
        Client client = envoy.client(HTTP1);
        assertThat(client.call(services.get(0))).isInstanceOf(Answer.Failed.class);
        assertThat(envoy.admin("/config_dump?resource=dynamic_active_secrets").path("configs"))
                .as("services with the same files share their secrets")
                .hasSize(2);

        Files.move(next.file(), ca, ATOMIC_MOVE);
        awaitPresenting(client, services, "first");

        next.issue("overwritten", certificate, key);
        awaitPresenting(client, services, "overwritten");

        Path newCertificate = lab.newPath("client.pem");
        Path newKey = lab.newPath("client.key");
        next.issue("moved", newCertificate, newKey);
        Files.move(newCertificate, certificate, ATOMIC_MOVE);
        Files.move(newKey, key, ATOMIC_MOVE);
        awaitPresenting(client, services, "moved");
    }

    private static void awaitPresenting(Client client, List<String> services, String commonName) {
        Lab.await("the certificate of " + commonName)
                .untilAsserted(() -> assertThat(services)
                        .allSatisfy(service ->
                                assertThat(client.call(service).toString()).contains("CN=" + commonName)));
    }

    private static void awaitPublished(Server serve, Collection<String> services) {
        Lab.await("the services")
                .until(() ->
                        services.stream().noneMatch(name -> serve.weights(name).isEmpty()));
    }

    private static HostPort listen(Lab lab, Path certificate, Path key, String flags) {
        HostPort address = Ports.free();
        Program server = openssl(
                lab,
                "s_server -www -accept %s -cert %s -key %s %s"
                        .formatted(address, certificate.getFileName(), key.getFileName(), flags));
        Lab.await("OpenSSL to listen").until(() -> server.log().contains("ACCEPT"));
        return address;
    }

    private static Program openssl(Lab lab, String arguments) {
        return lab.start("openssl", Map.of(), Splitter.on(' ').splitToList("openssl " + arguments));
    }
}
