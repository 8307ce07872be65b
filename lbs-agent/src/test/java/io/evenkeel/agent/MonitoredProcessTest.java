package io.evenkeel.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.evenkeel.agent.MonitoredProcess.State;
import io.evenkeel.api.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class MonitoredProcessTest {
    private static final Address NEVER_DIALLED = Address.parse("127.0.0.1:1");

    @Test
    @EnabledOnOs(OS.LINUX)
    void aPidFileIsFollowedAcrossRestarts(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("server.pid");
        MonitoredProcess subject = new PidFile(file, OptionalDouble.empty(), NEVER_DIALLED);
        assertThat(subject.state()).isEqualTo(State.DOWN);

        for (String ending : new String[] {"\n", "\r\n/var/lib/data\r\n"}) {
            Process server = new ProcessBuilder("sleep", "600").start();
            try {
                Files.writeString(file, server.pid() + ending);
                assertThat(subject.state()).isEqualTo(State.RUNNING);

                Files.writeString(file, "");
                assertThat(subject.state()).as("while the file is rewritten").isEqualTo(State.RUNNING);
            } finally {
                server.destroyForcibly().waitFor();
            }
            assertThat(subject.cpu()).as("of a process that has just ended").isNull();
            assertThat(subject.state()).isEqualTo(State.DOWN);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theInstanceChangesWithTheServerAndNotWithTheAgent(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("server.pid");
        MonitoredProcess subject = new PidFile(file, OptionalDouble.empty(), NEVER_DIALLED);
        List<String> instances = new ArrayList<>(List.of(MonitoredProcess.UNKNOWN.instance()));

        for (int run = 0; run < 2; run++) {
            Process server = new ProcessBuilder("sleep", "600").start();
            try {
                Files.writeString(file, server.pid() + "\n");
                MonitoredProcess nextAgent = new PidFile(file, OptionalDouble.empty(), NEVER_DIALLED);
                assertThat(List.of(subject.state(), nextAgent.state())).containsOnly(State.RUNNING);
                assertThat(subject.instance()).isEqualTo(nextAgent.instance());
                instances.add(subject.instance());
            } finally {
                server.destroyForcibly().waitFor();
            }
        }

        assertThat(instances).startsWith("").doesNotHaveDuplicates();
    }

    @Test
    void aProbedEndpointIsAwayWhileItRefusesConnections() throws IOException {
        MonitoredProcess subject;
        try (ServerSocket server = new ServerSocket()) {
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            subject = new ProbedProcess(
                    MonitoredProcess.UNKNOWN, Address.of(server.getInetAddress(), server.getLocalPort()));
            assertThat(subject.state()).isEqualTo(State.RUNNING);
        }

        await().atMost(Duration.ofMinutes(1)).until(() -> subject.state() == State.DOWN);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProcessThatIsYoungerThanItsPidFileIsNotTakenForTheServer(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("server.pid"), ProcessHandle.current().pid() + "\n");
        Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(1))));
        MonitoredProcess subject;
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            subject = new PidFile(
                    file, OptionalDouble.empty(), Address.of(server.getInetAddress(), server.getLocalPort()));

            assertThat(subject.state()).as("while the port answers").isEqualTo(State.RUNNING);
            assertThatThrownBy(subject::cpu).hasMessageContaining("older than the process");
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> subject.state() == State.DOWN);

        Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
        assertThat(subject.state()).isEqualTo(State.RUNNING);
        assertThat(subject.instance()).isNotEmpty();
    }
}
