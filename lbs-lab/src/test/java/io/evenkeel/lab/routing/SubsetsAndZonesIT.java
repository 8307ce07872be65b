package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Reporter;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class SubsetsAndZonesIT {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    /** The client is in the zone of the {@code near} backends. */
    private record Service(Server server, String name, String settings) {
        void publish(List<Backend> near, List<Backend> far) {
            StringBuilder file = new StringBuilder(settings).append("\nzone_affinity: true\nendpoints:\n");
            near.forEach(backend -> file.append("  - {address: '%s', zone: near}\n".formatted(backend.address())));
            far.forEach(backend -> file.append("  - {address: '%s', zone: far}\n".formatted(backend.address())));
            server.configure(name, file.toString());
            Lab.await(name + " to be published")
                    .until(() -> server.weights(name).size() == near.size() + far.size());
        }

        /** Calls until a run of this many passes the check. No call may fail meanwhile. */
        void awaitRun(Client client, int calls, Consumer<Tally> check) {
            Tally all = new Tally();
            Lab.await(name + " to be routed as it should")
                    .failFast(() -> assertThat(all.failures()).isEmpty())
                    .untilAsserted(() -> {
                        Tally latest = client.send(name, calls);
                        all.add(latest);
                        check.accept(latest);
                    });
            assertThat(all.failures()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aClientKeepsToItsSubsetInItsZoneAndSpillsAsTheZoneShrinksAndEmpties(ClientKind kind, Lab lab, Server serve) {
        Service service = new Service(serve, "zoned-" + kind, "subset: 5\nslow_start: 0s");
        List<Backend> near = Backend.fleet(lab, GRPC, 6);
        List<Backend> far = Backend.fleet(lab, GRPC, 6);
        Consumer<Tally> atHome = tally -> {
            assertThat(used(tally, near)).isEqualTo(3);
            assertThat(used(tally, far)).isZero();
        };
        service.publish(near, far);
        Client client = kind.start(lab, serve.xds(), "--zone=near");
        service.awaitRun(client, 200, atHome);

        // Two of eight endpoints can take about half of what is presumed to be half of all traffic.
        service.publish(near.subList(0, 2), far);
        service.awaitRun(client, 600, tally -> {
            assertThat(percent(tally, near)).isCloseTo(52, within(4.0));
            assertThat(used(tally, far)).isEqualTo(3);
        });

        service.publish(List.of(), far);
        service.awaitRun(client, 200, tally -> {
            assertThat(used(tally, near)).isZero();
            assertThat(used(tally, far)).isEqualTo(5);
        });

        service.publish(near, far);
        service.awaitRun(client, 200, atHome);

        // The zone dies while it is still listed, so only the client can notice. Calls fail until it has.
        near.forEach(Backend::close);
        Lab.await("the standby to take over")
                .until(() -> client.send(service.name(), 200).failures().isEmpty());
        service.awaitRun(client, 200, tally -> assertThat(used(tally, far)).isEqualTo(2));
    }

    @Test
    void reportsShowThatAZoneHasAllTheClientsAndItsTrafficSpillsUntilLevel(Lab lab, Server serve) {
        Service service = new Service(serve, "crowded", "interval: " + INTERVAL.toMillis() + "ms");
        List<Backend> backends = Backend.fleet(lab, GRPC, 4);
        List<Backend> near = backends.subList(0, 2);
        service.publish(near, backends.subList(2, 4));
        Client client = ClientKind.JAVA.start(lab, serve.xds(), "--zone=near");
        service.awaitRun(client, 200, tally -> assertThat(percent(tally, near)).isEqualTo(100));

        Reporter.start(lab, serve, service.name(), backends, new double[] {1e-3, 1e-3, 1e-3, 1e-3}, INTERVAL);

        service.awaitRun(client, 1_000, tally -> {
            assertThat(tally.shares(backends)).containsExactly(new double[] {25, 25, 25, 25}, within(3.0));
            String status =
                    Http.get(serve.http(), "/v1/status/" + service.name()).body();
            assertThat(Http.json(status).findPath("cross_zone_share").asDouble())
                    .isCloseTo(0.49, within(0.04));
        });
    }

    private static long used(Tally tally, List<Backend> backends) {
        return backends.stream().filter(backend -> tally.served(backend) > 0).count();
    }

    private static double percent(Tally tally, List<Backend> backends) {
        return 100.0 * backends.stream().mapToInt(tally::served).sum() / tally.served();
    }
}
