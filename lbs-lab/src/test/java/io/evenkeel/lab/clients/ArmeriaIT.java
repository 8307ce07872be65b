package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.PeerClient;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class ArmeriaIT {
    @Test
    void armeriaFollowsWeightsFromItsFirstRequestsAndThroughChangesAndReachesAShard(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 4);
        service.publish(1, 2, 7);
        Client client = PeerClient.armeria(lab, serve.xds());

        // Under Armeria's own round robin, these requests would be shared equally. The margin is five deviations.
        Tally first = client.send(service.name(), 2_000);
        assertThat(first.failures()).isEmpty();
        assertThat(first.shares(service.backends())).containsExactly(new double[] {10, 20, 70, 0}, within(5.2));

        service.publish("picker: p2c\ncluster: {timeout: 1m, retries: {attempts: 2}}", 6, 2, 1, 1);
        service.awaitShares(client, 6, 2, 1, 1);

        serve.configure(
                service.name(),
                "endpoints: [{address: '%s', labels: {shard: 3}}, '%s']"
                        .formatted(
                                service.backends().get(2).address(),
                                service.backends().get(3).address()));
        service.awaitShares(client, 0, 0, 1, 1);
        new FixedService(serve, service.name() + "~shard=3", service.backends()).awaitShares(client, 0, 0, 1, 0);
    }
}
