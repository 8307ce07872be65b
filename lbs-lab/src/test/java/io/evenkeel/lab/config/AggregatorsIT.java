package io.evenkeel.lab.config;

import static io.evenkeel.lab.config.ConfigIT.awaitRevision;
import static io.evenkeel.lab.config.ConfigIT.config;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Two aggregators, as separate processes on etcd. */
@ExtendWith(LabExtension.class)
class AggregatorsIT {
    @Test
    void oneWritesAndTheOtherTakesOverWhenItIsKilled(Lab lab) throws IOException {
        List<Server> both = aggregators(lab, etcd(lab));
        both.forEach(Server::awaitReady);
        Server writer = theOneWith(both, "evenkeel_config_writer");
        Server standby = both.get(1 - both.indexOf(writer));
        writer.configure("cart", "subset: 1");
        awaitRevision(standby, "cart", 1);
        assertThat(standby.metric("evenkeel_config_writes_total")).isZero();

        writer.program().kill();
        standby.configure("cart", "subset: 2");

        awaitRevision(standby, "cart", 2);
        assertThat(config(standby, "cart").at("/config/subset").asInt()).isEqualTo(2);
    }

    private static String etcd(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        return etcd.address();
    }

    private static List<Server> aggregators(Lab lab, String store) throws IOException {
        String[] flags = {
            "--store",
            store,
            "--config",
            Files.createDirectory(lab.newPath("config")).toString()
        };
        return List.of(Server.launch(lab, "aggregator", flags), Server.launch(lab, "aggregator", flags));
    }

    static Server theOneWith(List<Server> servers, String gauge) {
        return Lab.await("one with " + gauge)
                .until(
                        () -> servers.stream()
                                .filter(server -> server.metric(gauge) == 1)
                                .toList(),
                        found -> found.size() == 1)
                .get(0);
    }
}
