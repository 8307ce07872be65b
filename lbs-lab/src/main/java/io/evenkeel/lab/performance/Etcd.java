package io.evenkeel.lab.performance;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** A store of one member, from the {@code etcd} on the PATH. */
record Etcd(HostPort clients) {
    static Etcd start(Lab lab) {
        HostPort clients = Ports.free();
        Program program = lab.start(
                "etcd",
                Map.of(),
                List.of(
                        "etcd",
                        "--data-dir=" + lab.newPath("etcd"),
                        "--listen-client-urls=http://" + clients,
                        "--advertise-client-urls=http://" + clients,
                        "--listen-peer-urls=http://" + Ports.free()));
        Lab.await("etcd to serve").ignoreException(UncheckedIOException.class).until(() -> {
            program.requireAlive();
            return Http.get(clients, "/health").statusCode() == 200;
        });
        return new Etcd(clients);
    }

    /** For {@code --store}. */
    String address() {
        return "etcd://" + clients;
    }

    /** Of its database file. */
    long bytes() {
        return (long) Metrics.of(clients).sum("etcd_mvcc_db_total_size_in_bytes");
    }
}
