package io.evenkeel.app.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.app.Evenkeel;
import io.evenkeel.app.cli.Converter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AgentCommandTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            --pid 5000000;                         --pid: got "5000000", expected a running process
            --pid 1 --cgroup /x;                   expected only one of --pid, --pid-file and --cgroup
            --cgroup /no/such/group;               expected a cgroup's folder
            --cores 2;                             expected --pid, --pid-file or --cgroup beside it
            --inflight active;                     --inflight: got "active", expected --scrape beside it
            --scrape http://127.0.0.1:1/;          expected a query
            --scrape file:/page --rps a;           expected a URL
            --scrape http://me:pw@h/ --rps a;      got "http://***@h/"
            --nvidia-smi --gpus first;             expected indexes such as 0,1
            --interval 1ms;                        expected a duration from 100ms to 10m
            """)
    void aFlagThatCannotWorkIsRefusedAtOnce(String flags, String message) {
        StringWriter err = new StringWriter();

        int status = Evenkeel.commandLine(Map.of())
                .setErr(new PrintWriter(err))
                .execute(("agent --reports 127.0.0.1:1 --service cart --address 10.0.0.1:80 " + flags).split(" "));

        assertThat(status).isEqualTo(1);
        assertThat(err.toString()).contains(message).hasLineCount(1);
    }

    @Test
    void flagsAreTheDefaultsOfAFilesEntries() throws IOException {
        List<Ward.Plan> plans = read("""
                \uFEFFendpoints:\r
                  - address: 10.0.0.1:80\r
                    hostname: ${sys:user.name}\r
                  - {address: "[::1]:81", service: search, zone: 007, interval: 1s, nvidia_smi: true, probe: true}\r
                """, "--service", "cart", "--zone", "a", "--interval", "2s");

        assertThat(plans)
                .extracting(plan -> plan.who().toString())
                .containsExactly("cart at 10.0.0.1:80", "search at [::1]:81");
        assertThat(plans).extracting(plan -> plan.who().zone()).containsExactly("a", "007");
        assertThat(plans).extracting(Ward.Plan::interval).containsExactly(Duration.ofSeconds(2), Duration.ofSeconds(1));
        assertThat(plans).extracting(plan -> plan.sources().size()).containsExactly(0, 1);
        assertThat(plans.get(0).who().hostname()).isEqualTo("${sys:user.name}");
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

    private List<Ward.Plan> read(String yaml, String... flags) throws IOException {
        CommandLine agent = Converter.registerAll(new CommandLine(new AgentCommand()));
        agent.parseArgs(flags);
        return EndpointsFile.read(Files.writeString(folder.resolve("agent.yaml"), yaml), agent.getCommandSpec());
    }
}
