package io.evenkeel.app.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.app.cli.role.LongRunningCommand;
import io.evenkeel.transport.process.FlagConverter;
import io.evenkeel.transport.process.Lifetime;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FailedStartTest {
    private static final String CAUSE = "the cause of the failure";

    /** A real proxy that waits for its store, and one of whose steps fails meanwhile on another thread. */
    @Command
    static final class FailingProxy extends LongRunningCommand {
        @Mixin
        private ProcessOptions process = new ProcessOptions();

        @Mixin
        private ProxyOptions proxy = new ProxyOptions();

        public static void main(String[] flags) {
            System.exit(FlagConverter.registerAll(new CommandLine(new FailingProxy()))
                    .execute(flags));
        }

        @Override
        protected void run(Lifetime lifetime) throws InterruptedException {
            ServerProcess server = new ServerProcess(
                    new Roles(process, Optional.of(proxy), Optional.empty(), Optional.empty(), Optional.empty()),
                    lifetime);
            lifetime.endOnSignal();
            server.context.readiness.require("a step", CompletableFuture.runAsync(() -> {
                throw new IllegalStateException(CAUSE);
            }));
            server.becomeReady();
        }
    }

    @Test
    void aStepThatFailsAfterTheListenersOpenIsLoggedAndTheProcessCleansUpAndExitsOne(@TempDir Path folder)
            throws Exception {
        Path log = folder.resolve("log");
        try (ServerSocket silentStore = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            Process proxy = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin/java").toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            FailingProxy.class.getName(),
                            "--store=etcd://127.0.0.1:" + silentStore.getLocalPort(),
                            "--reports=127.0.0.1:0",
                            "--http=127.0.0.1:0",
                            "--takeover=" + folder.resolve("socket"),
                            "--log-format=JSON")
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            try {
                assertThat(proxy.waitFor()).isEqualTo(1);
            } finally {
                proxy.destroyForcibly();
            }
        }

        assertThat(Files.readAllLines(log))
                .anySatisfy(line -> assertThat(line).contains("\"level\":\"ERROR\"", "Cannot start", CAUSE));
        assertThat(folder.toFile().list()).containsExactly("log");
    }

    @Test
    void aWatchWhoseFirstDeliveryFailsEndsTheWaitAtOnceWithItsCause() {
        Readiness readiness = new Readiness(Optional::empty);
        readiness.require("something that never comes", new CompletableFuture<>());

        readiness
                .requireFirst("the tables", tables -> {
                    throw new IllegalStateException(CAUSE);
                })
                .accept("tables");

        assertThatThrownBy(readiness::await).hasMessage(CAUSE);
    }

    @Test
    void aLaterDeliveryThatFailsIsLeftToTheWatchAndTheProcessStaysReady() throws InterruptedException {
        Readiness readiness = new Readiness(Optional::empty);
        Consumer<String> listener = readiness.requireFirst("the tables", tables -> {
            if (tables.equals("bad")) {
                throw new IllegalStateException(CAUSE);
            }
        });
        assertThat(readiness.unreadyReason()).contains("the tables");

        listener.accept("good");

        assertThatThrownBy(() -> listener.accept("bad")).hasMessage(CAUSE);
        assertThat(readiness.await(Duration.ZERO)).isTrue();
    }
}
