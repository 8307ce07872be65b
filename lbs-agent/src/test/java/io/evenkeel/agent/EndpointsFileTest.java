package io.evenkeel.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.transport.process.FlagConverter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
    void anEntrysLabelsReplaceThoseOfTheFlags() throws IOException {
        List<MonitoredEndpoint.Plan> plans =
                read("""
                endpoints:
                  - {address: 10.0.0.1:80}
                  - {address: 10.0.0.2:80, label: {version: 1.10, note: "a,b=c"}}
                  - {address: 10.0.0.3:80, label: version=v3}
                  - {address: 10.0.0.4:80, label: [version=v4, shard=4]}
                  - {address: 10.0.0.5:80, label: {}}
                """, "--service", "cart", "--label", "version=v2", "--label", "note=x,y=z");

        assertThat(plans)
                .extracting(plan -> plan.identity().labels())
                .containsExactly(
                        Map.of("version", "v2", "note", "x", "y", "z"),
                        Map.of("version", "1.10", "note", "a,b=c"),
                        Map.of("version", "v3"),
                        Map.of("version", "v4", "shard", "4"),
                        Map.of());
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
                          - {service: cart, address: 10.0.0.6:80, label: v2}
                          - {service: cart, address: 10.0.0.7:80, label: {version: }}
                          - {service: cart, address: 10.0.0.8:80, labels: {version: v2}}
                        """))
                .message()
                .containsPattern(":3:.*only once")
                .containsPattern(":4:.*pid_file")
                .containsPattern(":5:.*\"main\".*a number")
                .containsPattern(":6:.*dcgm or nvidia_smi beside it")
                .containsPattern(":7:.*\"soon\".*duration")
                .containsPattern(":8:.*address")
                .containsPattern(":9:.*NAME=VALUE")
                .containsPattern(":10:.*a value")
                .containsPattern(":11:.*\\blabel\\b");
    }

    private List<MonitoredEndpoint.Plan> read(String yaml, String... flags) throws IOException {
        CommandLine agent =
                FlagConverter.registerAll(new CommandLine(CommandSpec.create()).addMixin("agent", new AgentOptions()));
        agent.parseArgs(flags);
        return EndpointsFile.read(Files.writeString(folder.resolve("agent.yaml"), yaml), agent.getCommandSpec());
    }
}
