package io.evenkeel.app.cli.demo;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code evenkeel demo}. */
@Command(name = "demo", description = "Watch an uneven fleet being levelled, in under a minute.")
public final class DemoCommand extends PrintingCommand implements Callable<Integer> {
    private static final Duration CLEAN_UP_TIMEOUT = Duration.ofSeconds(30);

    @Option(names = "--keep", description = "Keep running afterwards, until Ctrl-C.")
    private boolean keep;

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Where to serve the dashboard and the API. Default: a free port on loopback.")
    private HostPort http = HostPort.parse("--http", "127.0.0.1:0");

    @Override
    public Integer call() throws InterruptedException {
        CountDownLatch cancelled = new CountDownLatch(1);
        CountDownLatch cleanedUp = new CountDownLatch(1);
        // On Ctrl-C the JVM lives until its hooks end, which gives the demo time to leave by its usual way out.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            cancelled.countDown();
            var unused = Uninterruptibles.awaitUninterruptibly(cleanedUp, CLEAN_UP_TIMEOUT);
        }));

        try {
            Demo.run(out(), spec.commandLine().getColorScheme().ansi(), http, keep, cancelled);
            return ExitCode.OK;
        } catch (CancellationException e) {
            // The JVM is already exiting, with the signal's status.
            return ExitCode.OK;
        } catch (IOException e) {
            throw new Failure("the demo needs loopback ports and a temporary folder: " + e, e);
        } finally {
            cleanedUp.countDown();
        }
    }
}
