package io.evenkeel.lab.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Client.Answer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One of the clients in {@code .ci/peers}. It reads a service and a timeout, calls, and prints the outcome. */
public final class PeerClient implements Client {
    private static final String SERVED = "ok ";

    private final Program program;

    PeerClient(Lab lab, Peer peer, String bootstrap) {
        this(lab, peer, bootstrap, Map.of());
    }

    public PeerClient(Lab lab, Peer peer, String bootstrap, Map<String, String> variables) {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put(
                "GRPC_XDS_BOOTSTRAP", lab.newFile("bootstrap.json", bootstrap).toString());
        environment.put("GRPC_EXPERIMENTAL_XDS_BOOTSTRAP_CALL_CREDS", "true");
        program = lab.converse(peer.toString(), environment, List.of(peer.program()));
    }

    /** Armeria's HTTP client, for {@link Backend.Protocol#HTTP1} backends. */
    public static Client armeria(Lab lab, HostPort xds) {
        return new PeerClient(lab, Peer.ARMERIA, Product.bootstrap(lab, "armeria", List.of("--xds=" + xds)));
    }

    public long pid() {
        return program.pid();
    }

    @Override
    public Answer call(String service, Duration timeout) {
        return ask(service + " " + timeout.toMillis());
    }

    @Override
    public Answer callWithKey(String service, String key) {
        return ask(service + " " + CALL_TIMEOUT.toMillis() + " " + key);
    }

    private synchronized Answer ask(String request) {
        try {
            Writer requests = program.process().outputWriter(UTF_8);
            requests.write(request + "\n");
            requests.flush();
            String line = program.process().inputReader(UTF_8).readLine();
            if (line == null) {
                throw new IllegalStateException("the client ended\n" + program.tail());
            }
            return line.startsWith(SERVED)
                    ? new Answer.Served(line.substring(SERVED.length()))
                    : new Answer.Failed(line);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
