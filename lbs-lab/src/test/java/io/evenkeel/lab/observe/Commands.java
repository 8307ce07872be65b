package io.evenkeel.lab.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.app.Evenkeel;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product.Outcome;
import io.evenkeel.lab.harness.Server;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Map;

/** The operator's commands, run in this JVM, which saves a second each time. */
final class Commands {
    private Commands() {}

    static Outcome run(Server server, String command) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Evenkeel.commandLine(Map.of("EVENKEEL_HTTP", server.http().toString()))
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(command.split(" "));
        return new Outcome(status, out.toString(), err.toString());
    }

    static void awaitOutput(Server server, String command, String... parts) {
        Lab.await(command)
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(() -> assertThat(run(server, command).out()).contains(parts));
    }
}
