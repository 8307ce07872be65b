package io.evenkeel.app.cli.role;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.app.Evenkeel;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AgentCommandTest {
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
}
