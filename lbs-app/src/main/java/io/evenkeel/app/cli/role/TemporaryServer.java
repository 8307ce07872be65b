package io.evenkeel.app.cli.role;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.remote.ApiClient;
import io.evenkeel.app.cli.remote.RemoteApi;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.process.Lifetime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** {@code serve} on free ports and in a temporary folder, used as an owner would: through a file and the HTTP API. */
public final class TemporaryServer {
    private static final Duration HTTP_TIMEOUT = Duration.ofSeconds(15);

    private final Path folder;
    private final String service;
    private final ServerProcess process;
    private final ApiClient api;

    /** Returns once it is ready. The end of {@code running} stops the server and removes the folder. */
    public TemporaryServer(String service, String settings, HostPort http, Lifetime running)
            throws IOException, InterruptedException {
        this.service = service;
        Path temporary = Files.createTempDirectory("evenkeel-demo-");
        running.own(() -> MoreFiles.deleteRecursively(temporary, RecursiveDeleteOption.ALLOW_INSECURE));
        folder = temporary;
        Path config = Files.createDirectory(folder.resolve("config"));
        configure(settings);
        logOnlyWarnings();
        process = RoleCommand.Serve.start(
                running,
                "--config=" + config,
                "--data=" + folder.resolve("data"),
                "--xds=127.0.0.1:0",
                "--reports=127.0.0.1:0",
                "--http=" + http);
        api = new RemoteApi(http(), Credentials.NONE, HTTP_TIMEOUT);
    }

    public HostPort xds() {
        return process.address("--xds");
    }

    public HostPort reports() {
        return process.address("--reports");
    }

    public HostPort http() {
        return process.address("--http");
    }

    public Path serviceFile() {
        return folder.resolve("config/" + service + ".yaml");
    }

    public void configure(String settings) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), settings);
        Files.move(draft, serviceFile(), StandardCopyOption.ATOMIC_MOVE);
    }

    /** The published weights. There are none before the first round. */
    public Map<Address, Integer> weights() {
        String uri = "/v1/services/" + service;
        if (api.send("GET", uri, ByteString.EMPTY).status() == 404) {
            return Map.of();
        }
        return api.get(uri)
                .path("endpoints")
                .valueStream()
                .collect(Collectors.toMap(
                        endpoint -> Address.parse(endpoint.path("address").asText()),
                        endpoint -> endpoint.path("weight").asInt()));
    }

    /** The server's routine log lines would tear what the command prints. Any other level was asked for, and stays. */
    private static void logOnlyWarnings() {
        if (LoggerFactory.getLogger("io.evenkeel") instanceof Logger logger && Level.INFO.equals(logger.getLevel())) {
            logger.setLevel(Level.WARN);
        }
    }
}
