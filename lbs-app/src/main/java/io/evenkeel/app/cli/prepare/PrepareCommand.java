package io.evenkeel.app.cli.prepare;

import com.google.common.io.CharStreams;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.bootstrap.BootstrapCommand;
import io.evenkeel.app.cli.config.CheckCommand;
import io.evenkeel.app.cli.role.TemporaryServer;
import io.evenkeel.app.cli.status.ClientsCommand;
import io.evenkeel.app.cli.status.ExplainCommand;
import io.evenkeel.app.cli.status.StatusCommand;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.FlagConverter;
import io.evenkeel.transport.process.Lifetime;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

/**
 * {@code evenkeel prepare}. It only runs a server and the usual commands once. The launcher has the JVM save the classes that
 * this loads, and gives them to later starts (class data sharing).
 */
@Command(name = "prepare", description = "Make later starts faster. Run it after installing Evenkeel or another JDK.")
public final class PrepareCommand implements Callable<Integer> {
    private static final String SERVICE = "example";
    private static final Duration FIRST_ROUND_TIMEOUT = Duration.ofMinutes(1);

    @Override
    public Integer call() throws InterruptedException {
        try (Lifetime lifetime = new Lifetime()) {
            TemporaryServer server = new TemporaryServer(
                    SERVICE,
                    "{interval: 100ms, endpoints: ['127.0.0.1:1', '127.0.0.1:2']}",
                    HostPort.parse("--http", "127.0.0.1:0"),
                    lifetime);
            Instant deadline = Instant.now().plus(FIRST_ROUND_TIMEOUT);
            while (server.weights().isEmpty() && Instant.now().isBefore(deadline)) {
                Thread.sleep(50);
            }
            String http = "--http=" + server.http();
            run(StatusCommand.class, http);
            run(StatusCommand.class, http, SERVICE);
            run(ExplainCommand.class, http, SERVICE, "127.0.0.1:1");
            run(ClientsCommand.class, http);
            run(CheckCommand.class, server.serviceFile().toString());
            run(BootstrapCommand.class, "envoy");
            return ExitCode.OK;
        } catch (IOException e) {
            throw new Failure("prepare needs loopback ports and a temporary folder: " + e, e);
        }
    }

    /** With no regard for the environment, which may name the user's own server or credentials. */
    private static void run(Class<?> command, String... arguments) {
        CommandLine line = FlagConverter.registerAll(new CommandLine(command))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(CharStreams.nullWriter()));
        if (line.execute(arguments) != ExitCode.OK) {
            throw new Failure("prepare could not run `" + line.getCommandName() + "`; the cause is above");
        }
    }
}
