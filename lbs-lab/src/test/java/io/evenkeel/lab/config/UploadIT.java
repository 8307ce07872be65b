package io.evenkeel.lab.config;

import static io.evenkeel.lab.config.ConfigIT.awaitRevision;
import static io.evenkeel.lab.config.ConfigIT.config;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.ByteStreams;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Partial post replay, from the real commands through a proxy to aggregators that stop in the middle. */
@ExtendWith(LabExtension.class)
class UploadIT {
    private static final int FILES = 6;
    private static final int FILE_BYTES = 7 << 20;

    /** The push is 56 MiB in base64, so a proxy that kept a copy would die of it. */
    private static final List<String> SMALL_HEAP = List.of("-Xms48m", "-Xmx48m");

    @Test
    void aPushOutlivesASigtermAndARestoreATakeoverAndEachAppliesOnce(Lab lab, Server serve, @TempDir Path sockets)
            throws IOException {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server proxy = Server.launch(lab, SMALL_HEAP, "proxy", "--store", etcd.address());
        List<Server> servers = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            servers.add(Server.launch(
                    lab,
                    "aggregator",
                    "--store",
                    etcd.address(),
                    "--source",
                    name,
                    "--drain",
                    "0",
                    "--takeover",
                    sockets.resolve(name).toString()));
        }
        Path folder = largeFiles(lab);
        servers.forEach(Server::awaitReady);
        proxy.awaitReady();
        Lab.await("the proxy to know both").until(() -> proxy.metric("evenkeel_upload_servers") == 2);

        Upload push = new Upload(lab, proxy, "push", folder);
        push.pass((FILES + 1) * FILE_BYTES);
        Server first = receiver(servers);
        assertThat(first.program().stop()).isZero();
        servers.remove(first);

        // Had the first server applied any of it, the second would not have found all of these to create.
        assertThat(push.finish())
                .hasSize(FILES)
                .allSatisfy((service, effect) -> assertThat(effect).isEqualTo("created"));
        assertThat(config(proxy, "large-" + FILES).at("/config/subset").asInt()).isEqualTo(FILES);
        assertThat(proxy.metric("evenkeel_upload_replays_total")).isEqualTo(1);
        assertThat(proxy.metric("evenkeel_uploads_total{outcome=\"relayed\"}")).isEqualTo(1);

        // This backup comes from ZooKeeper, and goes to etcd.
        String moved = "config-moved";
        serve.configure(moved, "subset: 7");
        awaitRevision(serve, moved, 1);
        Path backup = lab.newFile("backup.jsonl", Http.body(Http.get(serve.http(), "/v1/config-backup"), 200));
        Upload restore = new Upload(lab, proxy, "restore", backup);
        restore.pass((int) Files.size(backup) / 2);
        receiver(servers).handOver();

        assertThat(restore.finish()).containsEntry(moved, "created");
        assertThat(config(proxy, moved)).isEqualTo(config(serve, moved));
        assertThat(proxy.metric("evenkeel_upload_replays_total")).isEqualTo(2);
    }

    private static Path largeFiles(Lab lab) throws IOException {
        Path folder = Files.createDirectory(lab.newPath("services"));
        lab.own(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        for (int i = 1; i <= FILES; i++) {
            Files.writeString(folder.resolve("large-" + i + ".yaml"), "#".repeat(FILE_BYTES) + "\nsubset: " + i);
        }
        return folder;
    }

    private static Server receiver(List<Server> servers) {
        return AggregatorsIT.theOneWith(servers, "evenkeel_uploads_open");
    }

    /** A running {@code config} command, whose bytes reach the proxy only as far as the test lets them. */
    private static final class Upload {
        private final CompletableFuture<Product.Outcome> command;
        private final Socket fromCommand;
        private final Socket toProxy;

        Upload(Lab lab, Server proxy, String verb, Path path) throws IOException {
            try (ServerSocket listener =
                    new ServerSocket(0, 1, InetAddress.getByName(proxy.http().host()))) {
                String address = "--http=" + proxy.http().host() + ":" + listener.getLocalPort();
                command = CompletableFuture.supplyAsync(
                        () -> Product.run(lab, "config", verb, path.toString(), "--format=json", address),
                        task -> new Thread(task).start());
                listener.setSoTimeout((int) Lab.PATIENCE.toMillis());
                fromCommand = lab.own(listener.accept());
            }
            toProxy = lab.own(new Socket(proxy.http().host(), proxy.http().port()));
        }

        void pass(int bytes) throws IOException {
            ByteStreams.limit(fromCommand.getInputStream(), bytes).transferTo(toProxy.getOutputStream());
        }

        /** Requires that the command succeeds, and returns the effect on each service. */
        Map<String, String> finish() {
            copy(fromCommand, toProxy);
            copy(toProxy, fromCommand);
            Product.Outcome outcome = command.join();
            assertThat(outcome.status()).as(outcome.err()).isZero();
            return Http.json(outcome.out())
                    .path("services")
                    .valueStream()
                    .collect(Collectors.toMap(
                            row -> row.path("service").asText(),
                            row -> row.path("effect").asText()));
        }

        private static void copy(Socket from, Socket to) {
            new Thread(() -> {
                        try (to) {
                            from.getInputStream().transferTo(to.getOutputStream());
                        } catch (IOException e) {
                            // The command meets the closed connection, and its outcome says whether that was too soon.
                        }
                    })
                    .start();
        }
    }
}
