package io.evenkeel.lab.routing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Authority;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(LabExtension.class)
class HealthCheckIT {
    @Test
    void aDeadEndpointLeavesAndReturnsSlowlyButAFleetThatFailsAtOnceStays(Lab lab, Server serve) {
        List<Backend> fleet = Backend.fleet(lab, Backend.Protocol.HTTP1, 3);
        Backend sick = fleet.get(0);
        serve.configure("probed", file(fleet.stream().map(Backend::address).toList(), "http: /healthz"));
        awaitState(serve, "probed", sick.address(), "active");

        sick.setFailing(true);
        awaitState(serve, "probed", sick.address(), "draining");
        awaitStatus(serve, "probed", "endpoints_unhealthy", "\"unhealthy\":true", "it answered 503");

        sick.setFailing(false);
        awaitState(serve, "probed", sick.address(), "warming");

        fleet.forEach(Backend::close);
        awaitStatus(serve, "probed", "health_checks_ignored", "it takes no connection");
        assertThat(serve.weights("probed").values()).hasSize(3).allMatch(weight -> weight > 0);
    }

    @Test
    void overTlsAWrongNameFailsAndATakeoverPutsNoDeadEndpointBack(Lab lab, @TempDir Path folder) throws IOException {
        Authority authority = new Authority(lab.newPath("ca.pem"));
        Path certificate = lab.newPath("cart.pem");
        Path key = lab.newPath("cart.key");
        authority.issue("cart", certificate, key, "cart.internal");
        List<String> addresses = new ArrayList<>();
        HealthStatusManager well = new HealthStatusManager();
        HealthStatusManager sick = new HealthStatusManager();
        sick.setStatus("", ServingStatus.NOT_SERVING);
        for (HealthStatusManager health : List.of(sick, well)) {
            HostPort address = Ports.free();
            var tls = TlsServerCredentials.create(certificate.toFile(), key.toFile());
            lab.own(NettyServerBuilder.forAddress(new InetSocketAddress(address.host(), address.port()), tls)
                    .addService(health.getHealthService())
                    .build()
                    .start()::shutdownNow);
            addresses.add(address.toString());
        }
        Server first = Server.start(
                lab,
                "serve",
                "--takeover",
                folder.resolve("s").toString(),
                "--endpoint-tls-ca",
                authority.file().toString());
        String cluster = "\ncluster: {protocol: http2, tls: {server_name: %s, ca_file: /on/the/client}}";
        first.configure("named", file(addresses, "grpc: ''") + cluster.formatted("cart.internal"));
        first.configure("misnamed", file(addresses, "http: /") + cluster.formatted("other.internal"));
        awaitStatus(first, "misnamed", "TLS failed");
        first.configure("misnamed", "endpoints: []");
        awaitState(first, "named", addresses.get(0), "draining");
        JsonNode version = first.table("named").orElseThrow().required("version");

        Server second = first.handOver();

        awaitStatus(second, "named", "it answered NOT_SERVING");
        assertThat(second.table("named").orElseThrow().required("version")).isEqualTo(version);
        sick.setStatus("", ServingStatus.SERVING);
        awaitState(second, "named", addresses.get(0), "warming");
    }

    private static String file(List<String> endpoints, String probe) {
        return "endpoints: " + endpoints + "\ninterval: 500ms\nslow_start: 1h\nhealth_check: {" + probe
                + ", interval: 500ms, timeout: 1m}";
    }

    private static void awaitState(Server serve, String service, String address, String state) {
        Lab.await(address + " to be " + state)
                .until(() -> serve.table(service).stream()
                        .flatMap(table -> table.path("endpoints").valueStream())
                        .anyMatch(row -> row.path("address").asText().equals(address)
                                && row.path("state").asText().equals(state)));
    }

    private static void awaitStatus(Server serve, String service, String... words) {
        Lab.await("status")
                .untilAsserted(() -> assertThat(
                                Http.get(serve.http(), "/v1/status/" + service).body())
                        .contains(words));
    }
}
