package io.evenkeel.sources.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.evenkeel.api.InvalidValueException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ApiServerTest {
    @TempDir
    Path folder;

    @Test
    void podsAreListedAndWatchedAsMetadataWithTheTokenOfTheKubeconfigsTokenFile() throws Exception {
        BlockingQueue<String> requests = new LinkedBlockingQueue<>();
        HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        http.createContext("/api/v1/pods", exchange -> {
            requests.add(exchange.getRequestHeaders().getFirst("Authorization") + " "
                    + exchange.getRequestHeaders().getFirst("Accept"));
            byte[] list = "{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": null}".getBytes(UTF_8);
            exchange.sendResponseHeaders(
                    exchange.getRequestURI().getQuery().contains("watch") ? 403 : 200, list.length);
            exchange.getResponseBody().write(list);
            exchange.close();
        });
        http.start();
        Files.writeString(folder.resolve("token"), "sesame\n");
        Path file = Files.writeString(
                folder.resolve("config"), """
                current-context: c
                contexts: [{name: c, context: {cluster: c, user: u}}]
                clusters: [{name: c, cluster: {server: 'http://127.0.0.1:%d'}}]
                users: [{name: u, user: {tokenFile: token}}]
                """.formatted(http.getAddress().getPort()));
        try (ApiServer server = ApiServer.fromKubeconfig("--kubeconfig", file);
                var informer = server.podMetadata(Annotations.EVERYWHERE).informer()) {
            var unused = informer.start();
            assertThat(requests.poll(1, TimeUnit.MINUTES))
                    .startsWith("Bearer sesame ")
                    .endsWith("as=PartialObjectMetadataList");
            assertThat(requests.poll(1, TimeUnit.MINUTES)).endsWith("as=PartialObjectMetadata");
        } finally {
            http.stop(0);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "users: [{token: sesame",
                "current-context: missing",
                "{current-context: c, contexts: [{name: c, context: {cluster: missing}}]}",
                """
                current-context: c
                contexts: [{name: c, context: {cluster: c}}]
                clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1', certificate-authority: missing.crt}}]
                """
            })
    void aKubeconfigThatCannotBeUsedIsRefusedWithoutBeingQuoted(String text) throws Exception {
        Path file = Files.writeString(folder.resolve("config"), text);
        assertThatThrownBy(() -> ApiServer.fromKubeconfig("--kubeconfig", file))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageStartingWith("--kubeconfig")
                .hasMessageNotContaining("sesame");
    }
}
