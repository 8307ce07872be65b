package io.evenkeel.lab.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.BaseEncoding;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class DamagedValuesIT {
    private static final String DRAINED = "127.0.0.1:1";

    @Test
    void aWorkerThatStartsOnDamagedDrainsOrSettingsChangesNoWeightAndStatusNamesTheDamage(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server serve = Server.start(lab, "serve", "--store", etcd.address());
        List<String> services = List.of("drains", "config");
        for (String service : services) {
            serve.configure(service, """
                    strategy: static
                    interval: 100ms
                    endpoints: [{address: '127.0.0.1:1'}, {address: '127.0.0.1:2', weight: 1}, {address: '127.0.0.1:3', weight: 3}]
                    """);
            Lab.await(service).until(() -> serve.weights(service).size() == 3);
            Http.body(Http.call("PUT", serve.http(), "/v1/services/" + service + "/drains/" + DRAINED), 200);
            Lab.await("the drain").until(() -> serve.weights(service).get(DRAINED) == 0);
        }
        Map<String, Integer> before = serve.weights("drains");
        serve.program().stop();
        // Each service is named after the folder in which its value is damaged.
        services.forEach(name -> scribbleOn(etcd, "/evenkeel/folders/" + name + "/" + name));

        Server worker = Server.start(lab, "worker", "--store", etcd.address());

        Lab.await("rounds").until(() -> worker.metric("evenkeel_round_time_seconds_count") > 10);
        assertThat(services).map(worker::weights).containsOnly(before);
        assertThat(Http.body(Http.get(worker.http(), "/v1/status"), 200)).contains("folders/config/config is damaged");
    }

    private static void scribbleOn(StoreCluster etcd, String key) {
        String put = "{\"key\": \"%s\", \"value\": \"AAAAAAAA\"}"
                .formatted(BaseEncoding.base64().encode(key.getBytes(UTF_8)));
        Http.body(Http.post(new HostPort("127.0.0.1", etcd.port(0)), "/v3/kv/put", put), 200);
    }
}
