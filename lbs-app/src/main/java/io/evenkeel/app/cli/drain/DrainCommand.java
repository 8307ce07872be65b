package io.evenkeel.app.cli.drain;

import io.evenkeel.app.cli.PrintingCommand;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code evenkeel drain}. */
@Command(name = "drain", description = "Take an endpoint out of rotation, until `undrain`.")
public final class DrainCommand extends PrintingCommand implements Callable<Integer> {

    @Option(names = "--force", description = "Even if it is the service's last.")
    private boolean force;

    @Option(names = "--wait", description = "Return when every connected client has acknowledged it.")
    private boolean wait;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "How long --wait waits before it fails. Default: 2m.")
    private Duration timeout = Duration.ofMinutes(2);

    @Mixin
    private EndpointArguments endpoint = new EndpointArguments();

    @Override
    public Integer call() throws InterruptedException {
        boolean changed = endpoint.callDrains("PUT", force ? "?force" : "");
        String outcome = endpoint + (changed ? " is drained" : " was drained already");
        if (wait) {

            int clients = new DrainWatch(endpoint).await(timeout);
            outcome += switch (clients) {
                case 0 -> ", and no client is connected";
                case 1 -> ", and its 1 client has acknowledged that";
                default -> ", and all " + clients + " clients have acknowledged that";
            };
        }
        out().println(outcome);
        return 0;
    }
}
