package io.evenkeel.lab.config;

import static io.evenkeel.lab.config.ConfigIT.config;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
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

    /** The backup comes from {@code serve}, and so from ZooKeeper. */
    @Test
    void aRestoreThroughAProxySurvivesTheSigtermOfItsServerAndAppliesOnce(Lab lab, Server serve) throws IOException {
        String service = "config-moved";
        String store = etcd(lab);
        Server proxy = Server.launch(lab, "proxy", "--store", store);
        List<Server> both = List.of(aggregator(lab, store, "a"), aggregator(lab, store, "b"));
        serve.configure(service, "subset: 7");
        awaitRevision(serve, service, 1);
        byte[] backup =
                Http.body(Http.get(serve.http(), "/v1/config-backup"), 200).getBytes(UTF_8);
        both.forEach(Server::awaitReady);
        proxy.awaitReady();
        Lab.await("the proxy to know both").until(() -> proxy.metric("evenkeel_upload_servers") == 2);

        String answer;
        try (Socket socket = new Socket(proxy.http().host(), proxy.http().port())) {
            socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
            OutputStream upload = socket.getOutputStream();
            upload.write(("POST /v1/config-restore HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                            + "Content-Length: " + backup.length + "\r\n\r\n")
                    .getBytes(UTF_8));
            int half = backup.length / 2;
            upload.write(backup, 0, half);
            Server first = theOneWith(both, "evenkeel_uploads_open");
            assertThat(first.program().stop()).isZero();
            assertThat(first.program().log()).contains("Handing an unfinished upload back");
            upload.write(backup, half, backup.length - half);
            answer = new String(socket.getInputStream().readAllBytes(), UTF_8);
        }

        assertThat(answer).startsWith("HTTP/1.1 200");
        // Had the first server applied it too, the second would have found nothing to create.
        JsonNode outcomes =
                Http.json(answer.substring(answer.indexOf("\r\n\r\n"))).path("services");
        assertThat(outcomes)
                .filteredOn(outcome -> outcome.path("service").asText().equals(service))
                .extracting(outcome -> outcome.path("effect").asText())
                .containsExactly("created");
        assertThat(config(proxy, service)).isEqualTo(config(serve, service));
        assertThat(proxy.metric("evenkeel_upload_replays_total")).isEqualTo(1);
        assertThat(proxy.metric("evenkeel_uploads_total{outcome=\"relayed\"}")).isEqualTo(1);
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

    /** With a source of its own, it has no say in the restored services. */
    private static Server aggregator(Lab lab, String store, String source) {
        return Server.launch(lab, "aggregator", "--store", store, "--source", source);
    }

    private static Server theOneWith(List<Server> servers, String gauge) {
        return Lab.await("one with " + gauge)
                .until(
                        () -> servers.stream()
                                .filter(server -> server.metric(gauge) == 1)
                                .toList(),
                        found -> found.size() == 1)
                .get(0);
    }

    private static void awaitRevision(Server server, String service, int revision) {
        Lab.await("revision " + revision)
                .until(() -> Http.json(Http.get(server.http(), "/v1/config/" + service)
                                        .body())
                                .path("revision")
                                .asInt()
                        == revision);
    }
}
