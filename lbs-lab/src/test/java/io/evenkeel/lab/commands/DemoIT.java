package io.evenkeel.lab.commands;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class DemoIT {
    private static final Pattern FIGURES =
            Pattern.compile("max/avg CPU: ([0-9.]+) before, ([0-9.]+) after\\. [0-9,]+ calls, 0 failed\\.\n$");

    @Test
    void levelsItsFleetWithoutATerminalAndLeavesNothingBehind(Lab lab) throws IOException {
        Path temporary = Files.createDirectory(lab.newPath("tmp"));
        Program demo = Product.start(lab, List.of("demo"), "-Djava.io.tmpdir=" + temporary);

        assertThat(demo.awaitExit()).isZero();

        assertThat(demo.log()).doesNotContain("\u001b", "WARN", "ERROR", "Exception");
        Matcher figures = FIGURES.matcher(demo.log());
        assertThat(figures.find()).as(demo.log()).isTrue();
        // The demo measures for a fixed time, and a busy machine makes few calls in it. ClosedLoopIT is the fine
        // measure.
        assertThat(Double.parseDouble(figures.group(1))).isGreaterThan(1.3);
        assertThat(Double.parseDouble(figures.group(2))).isLessThan(1.2);
        assertThat(temporary).isEmptyDirectory();
    }

    /** The JVM treats Ctrl-C alike, but a process started in the background ignores SIGINT. */
    @Test
    void servesItsDashboardAndLeavesNothingBehindWhenItIsStopped(Lab lab) throws IOException {
        Path temporary = Files.createDirectory(lab.newPath("tmp"));
        Program demo = Product.start(lab, List.of("demo"), "-Djava.io.tmpdir=" + temporary);
        Lab.await("traffic").failFast(demo::requireAlive).until(() -> demo.log().contains("Equal weights"));
        assertThat(temporary).isNotEmptyDirectory();
        Matcher printed =
                Pattern.compile("Dashboard: http://(.*)/#/services/demo").matcher(demo.log());
        assertThat(printed.find()).as(demo.log()).isTrue();
        HostPort dashboard = HostPort.parse("the dashboard", printed.group(1));
        assertThat(Http.get(dashboard, "/").body()).contains("<title>Evenkeel</title>");
        assertThat(Http.get(dashboard, "/v1/status/demo").body()).contains("backend-8");

        demo.stop();

        assertThat(demo.log()).doesNotContain("after.", "WARN", "ERROR", "Exception");
        assertThat(temporary).isEmptyDirectory();
    }
}
