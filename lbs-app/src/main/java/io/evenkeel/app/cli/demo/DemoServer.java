package io.evenkeel.app.cli.demo;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.role.ServeCommand;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.Lifetime;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** {@code serve} on free ports and in a temporary folder, used as an owner would: through a file and the HTTP API. */
final class DemoServer {
    private static final int HTTP_TIMEOUT_MILLIS = 15_000;

    private final Path folder;
    private final String service;
    private final ServerProcess process;

    /** Returns once it is ready. The end of {@code running} stops the server and removes the folder. */
    DemoServer(String service, String settings, HostPort http, Lifetime running)
            throws IOException, InterruptedException {
        this.service = service;
        Path temporary = Files.createTempDirectory("evenkeel-demo-");
        running.own(() -> MoreFiles.deleteRecursively(temporary, RecursiveDeleteOption.ALLOW_INSECURE));
        folder = temporary;
        Path config = Files.createDirectory(folder.resolve("config"));
        configure(settings);
        logOnlyWarnings();
        process = ServeCommand.start(
                running,
                "--config=" + config,
                "--data=" + folder.resolve("data"),
                "--xds=127.0.0.1:0",
                "--reports=127.0.0.1:0",
                "--http=" + http);
    }

    HostPort xds() {
        return process.address("--xds");
    }

    HostPort reports() {
        return process.address("--reports");
    }

    HostPort http() {
        return process.address("--http");
    }

    Path serviceFile() {
        return folder.resolve("config/" + service + ".yaml");
    }

    private URI tableUrl() {
        return URI.create("http://" + http() + "/v1/services/" + service);
    }

    void configure(String settings) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), settings);
        Files.move(draft, serviceFile(), StandardCopyOption.ATOMIC_MOVE);
    }

    /** The published weights. There are none before the first round. */
    Map<Address, Integer> weights() {
        Map<Address, Integer> weights = new HashMap<>();
        try (InputStream table = open(tableUrl())) {
            for (JsonNode endpoint : Json.MAPPER.readTree(table).path("endpoints")) {
                weights.put(
                        Address.parse(endpoint.path("address").asText()),
                        endpoint.path("weight").asInt());
            }
            return weights;
        } catch (FileNotFoundException e) {
            return Map.of();
        } catch (IOException e) {
            throw new Failure("cannot read " + tableUrl() + ": " + e.getMessage(), e);
        }
    }

    private static InputStream open(URI url) throws IOException {
        URLConnection connection = url.toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(HTTP_TIMEOUT_MILLIS);
        connection.setReadTimeout(HTTP_TIMEOUT_MILLIS);
        return connection.getInputStream();
    }

    /** The server's routine log lines would tear the table. Any other level was asked for, and stays. */
    private static void logOnlyWarnings() {
        if (LoggerFactory.getLogger("io.evenkeel") instanceof Logger logger && Level.INFO.equals(logger.getLevel())) {
            logger.setLevel(Level.WARN);
        }
    }
}
