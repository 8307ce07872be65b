package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
class WeightsIT {
    @ParameterizedTest
    @EnumSource
    void sharesAreWithinTwoPointsOfTheWeights(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 4);
        service.publish(1, 2, 3, 4);
        Client client = kind.start(lab, serve.xds());

        assertThat(client.awaitReaching(service.name(), service.backends()).failures())
                .isEmpty();
        service.assertShares(client, 1, 2, 3, 4);
    }

    /** Node is sent such changes rarely; see {@link FrequentChangesIT}. */
    @ParameterizedTest
    @EnumSource(names = "NODE", mode = EnumSource.Mode.EXCLUDE)
    void whenOnlyTheWeightsChangeTrafficShiftsAndNoCallFails(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 4);
        service.publish(1, 1, 1, 1);
        Client client = kind.start(lab, serve.xds());
        Traffic traffic = Traffic.start(lab, client, service.name(), Duration.ofMillis(5));
        service.awaitShares(client, 1, 1, 1, 1);

        service.publish(1, 1, 1, 7);
        service.awaitShares(client, 1, 1, 1, 7);
        service.publish(4, 3, 2, 1);
        service.awaitShares(client, 4, 3, 2, 1);

        assertThat(traffic.stop().failures()).isEmpty();
    }
}
