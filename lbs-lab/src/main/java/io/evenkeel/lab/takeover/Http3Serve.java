package io.evenkeel.lab.takeover;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Http3Client;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Certificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The processes of one {@code serve --http3}, each of which takes over from the last. It is called over HTTP/3 alone. */
final class Http3Serve {
    static final String NO_FORWARDING = "-Devenkeel.noQuicForwarding=true";

    /** Lets a body stay unfinished while processes start, however slow the machine. */
    static final String PATIENT_WITH_BODIES = "-Devenkeel.transferSeconds=3600";

    private final Lab lab;
    private final Http3Client client;
    private final Certificates certificates;
    private final HostPort http = Ports.free();
    private final Path takeover;
    private final List<String> command = new ArrayList<>(List.of("serve", "--http3"));

    Http3Serve(Lab lab, Duration drain) throws IOException {
        this.lab = lab;
        client = new Http3Client(lab);
        certificates = Certificates.create(lab.newPath("tls"), http.host());
        takeover = lab.newPath("s");
        Path config = Files.createDirectory(lab.newPath("config"));
        // Each endpoint reports once, and must not expire on a slow machine.
        Files.writeString(
                config.resolve(Transport.HTTP.service() + ".yaml"), "strategy: round_robin\nexpire_after: 1h");
        command.addAll(List.of("--http=" + http, "--xds=" + Ports.free(), "--reports=" + Ports.free()));
        command.addAll(
                List.of("--tls-cert=" + certificates.serverCertificate(), "--tls-key=" + certificates.serverKey()));
        // A socket's path must be short, and the processes run in the lab's folder.
        command.addAll(List.of("--takeover=" + takeover.getFileName(), "--drain=" + drain.toSeconds() + "s"));
        command.addAll(List.of("--config=" + config, "--data=" + lab.newPath("data")));
    }

    /** Returns once the new process serves. The old one may still drain. */
    Program start(String... javaOptions) {
        Program next = Product.start(lab, command, javaOptions);
        Lab.await("the new process").until(() -> {
            next.requireAlive();
            return next.log().contains(" is ready in ");
        });
        return next;
    }

    /** Starts a successor that takes the sockets and never becomes ready, since its store does not exist. */
    Program startWithoutStore() {
        List<String> changed = new ArrayList<>(command);
        changed.replaceAll(flag -> flag.startsWith("--data=") ? "--store=etcd://" + Ports.free() : flag);
        return Product.start(lab, changed);
    }

    Path forwardingFolder() {
        return Path.of(takeover + ".quic");
    }

    Http3Client.Caller newCaller() {
        return client.caller(http, certificates.ca());
    }

    double metric(String series) {
        return Server.metric(newCaller().get("/metrics").require(200), series);
    }

    ReportLoad.Observer observer() {
        Http3Client.Caller caller = newCaller();
        return new ReportLoad.Observer(
                batch -> caller.post("/v1/reports", batch).require(202), service -> table(caller, service));
    }

    private static Optional<JsonNode> table(Http3Client.Caller caller, String service) {
        Http3Client.Answer answer = caller.get("/v1/services/" + service);
        return answer.status() == 404 ? Optional.empty() : Optional.of(Http.json(answer.require(200)));
    }
}
