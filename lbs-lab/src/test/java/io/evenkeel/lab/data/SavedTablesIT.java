package io.evenkeel.lab.data;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend.Protocol;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class SavedTablesIT {
    @Test
    void aWorkerThatStartsWhileTheStoreIsDownServesItsLastTablesUntilTheStoreIsBack(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server serve = Server.launch(lab, "serve", "--store", etcd.address());
        Server worker = Server.start(
                lab,
                "worker",
                "--store",
                etcd.address(),
                "--data",
                lab.newPath("data").toString());
        FixedService service = FixedService.of(lab, serve.awaitReady(), Protocol.GRPC, 2);
        service.publish(1, 3);
        Lab.await("the worker to have it")
                .until(() -> worker.weights(service.name()).size() == 2);
        worker.program().stop();
        // The store moves on, so that what was saved is told from what it holds.
        service.publish(3, 1);
        serve.program().kill();
        etcd.kill(0);

        worker.restart();

        Client envoy = ClientKind.ENVOY.start(lab, worker.xds());
        service.awaitShares(envoy, 1, 3);
        assertThat(Http.body(Http.get(worker.http(), "/v1/status"), 200)).contains("that it saved at");
        assertThat(worker.metric("evenkeel_saved_tables_served")).isOne();

        etcd.start(0);

        service.awaitShares(envoy, 3, 1);
        assertThat(worker.metric("evenkeel_saved_tables_served")).isZero();
    }
}
