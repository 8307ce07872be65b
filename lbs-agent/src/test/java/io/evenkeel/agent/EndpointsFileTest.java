package io.evenkeel.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.transport.process.FlagConverter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EndpointsFileTest {
    @TempDir
    private Path folder;

    @Test
    void flagsAreTheDefaultsOfAFilesEntries() throws IOException {
        List<MonitoredEndpoint.Plan> plans = read("""
                \uFEFFendpoints:\r
                  - address: 10.0.0.1:80\r
                    hostname: ${sys:user.name}\r
                  - {address: "[::1]:81", service: search, zone: 007, interval: 1s, nvidia_smi: true, probe: true}\r
                """, "--service", "cart", "--zone", "a", "--interval", "2s");

        assertThat(plans)
                .extracting(plan -> plan.identity().toString())
                .containsExactly("cart at 10.0.0.1:80", "search at [::1]:81");
        assertThat(plans).extracting(plan -> plan.identity().zone()).containsExactly("a", "007");
        assertThat(plans)
                .extracting(MonitoredEndpoint.Plan::interval)
                .containsExactly(Duration.ofSeconds(2), Duration.ofSeconds(1));
        assertThat(plans).extracting(plan -> plan.sources().size()).containsExactly(0, 1);
        assertThat(plans.get(0).identity().hostname()).isEqualTo("${sys:user.name}");
    }

    @Test
    void everyMistakeInAFileIsToldWithItsLine() {
        assertThatThrownBy(() -> read("""
                        endpoints:
                          - {service: cart, address: 10.0.0.1:80}
                          - {service: cart, address: 10.0.0.1:80}
                          - {service: cart, address: 10.0.0.2:80, pid_flie: x}
                          - {service: cart, address: 10.0.0.3:80, pid: main}
                          - {service: cart, address: 10.0.0.4:80, gpus: 0}
                          - {service: cart, address: 10.0.0.5:80, interval: soon}
                          - {service: cart}
                        """))
                .message()
                .containsPattern(":3:.*only once")
                .containsPattern(":4:.*pid_file")
                .containsPattern(":5:.*\"main\".*a number")
                .containsPattern(":6:.*dcgm or nvidia_smi beside it")
                .containsPattern(":7:.*\"soon\".*duration")
                .containsPattern(":8:.*address");
    }

    private List<MonitoredEndpoint.Plan> read(String yaml, String... flags) throws IOException {
        CommandLine agent =
                FlagConverter.registerAll(new CommandLine(CommandSpec.create()).addMixin("agent", new AgentOptions()));
        agent.parseArgs(flags);
        return EndpointsFile.read(Files.writeString(folder.resolve("agent.yaml"), yaml), agent.getCommandSpec());
    }
}
