package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Clients that refuse what they are sent, stop reading, or die. */
@ExtendWith(LabExtension.class)
class TroubledClientsIT {
    /** It has a server of its own, because every Envoy that takes all services would refuse this cluster too. */
    @Test
    void aClusterThatEnvoyRefusesIsShownWithTheReasonIsSentOnceAndHoldsUpNoWeights(Lab lab) {
        Server serve = Server.start(lab, "serve");
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish(1, 4);
        List<Envoy> envoys = List.of(Envoy.start(lab, serve.xds()), Envoy.start(lab, serve.xds(), "--delta"));
        String missing = lab.newPath("missing.pem").toString();
        String tls = "cluster: {tls: {server_name: cart.test, ca_file: '" + missing + "'}}";

        service.publish(tls, 1, 4);
        Lab.await("the refusal").until(() -> clients(serve).contains(missing));
        service.publish(tls, 4, 1);

        for (Envoy envoy : envoys) {
            service.awaitShares(envoy.client(GRPC), 4, 1);
            assertThat(envoy.stat("cluster_manager.cds.update_rejected")).isOne();
        }
        service.publish("picker: p2c", 4, 1);
        Lab.await("the mended file to clear it").until(() -> !clients(serve).contains(missing));
    }

    @Test
    void aFrozenEnvoyHoldsUpNobodySkipsToTheNewestWeightsAndIsForgottenWhenItDies(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 2);
        service.publish(1, 1);
        Envoy frozen = Envoy.start(lab, serve.xds(), "--node-id=frozen-envoy", "--services=" + service.name());
        Client other = ClientKind.JAVA.start(lab, serve.xds());
        service.awaitShares(other, 1, 1);
        String updates = "cluster." + service.name() + ".update_success";
        long before = frozen.stat(updates);

        frozen.program().pause();
        for (int weight = 2; weight <= 4; weight++) {
            service.publish(1, weight);
        }
        service.publish(4, 1);
        service.awaitShares(other, 4, 1);
        frozen.program().resume();

        service.awaitShares(frozen.client(GRPC), 4, 1);
        assertThat(frozen.stat(updates) - before).isEqualTo(2);
        assertThat(clients(serve)).contains("frozen-envoy");
        frozen.program().kill();
        Lab.await("it to be forgotten").until(() -> !clients(serve).contains("frozen-envoy"));
    }

    private static String clients(Server serve) {
        return Http.get(serve.http(), "/v1/clients").body();
    }
}
