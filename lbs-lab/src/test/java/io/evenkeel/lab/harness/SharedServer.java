package io.evenkeel.lab.harness;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The {@code serve} that tests share. The services that a test configures go when it ends. Otherwise their rounds would run for
 * the rest of the suite, and every Envoy would load them all.
 */
final class SharedServer {
    /** The next case of a test may use the same name, and must not meet its removal. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    private final Server server;

    /** When each is due. An entry's lock keeps its removal apart from a new use of the name. */
    private final Map<String, Instant> leaving = new ConcurrentHashMap<>();

    /** One test's use of the server. */
    final class Use implements Closeable {
        private final Set<String> services = ConcurrentHashMap.newKeySet();

        Server server() {
            return server.notingServices(service -> {
                leaving.remove(service);
                services.add(service);
            });
        }

        @Override
        public void close() {
            services.forEach(service -> leaving.put(service, Instant.now().plus(GRACE)));
        }
    }

    SharedServer(Lab lab) {
        server = Server.start(lab, "serve", "--dns", Ports.free().toString());
        lab.own(new Repeater("removals", Duration.ofSeconds(2), this::removeDue));
    }

    Use use() {
        return new Use();
    }

    private void removeDue() {
        for (String service : leaving.keySet()) {
            leaving.computeIfPresent(
                    service, (same, due) -> due.isBefore(Instant.now()) && remove(service) ? null : due);
        }
    }

    /** Returns false while the server has yet to miss the file. */
    private boolean remove(String service) {
        try {
            Files.deleteIfExists(Path.of(server.flag("--config"), service + ".yaml"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Http.call("DELETE", server.http(), "/v1/config/" + service).statusCode() != 409
                && Http.call("DELETE", server.http(), "/v1/services/" + service + "?force")
                                .statusCode()
                        != 409;
    }
}
