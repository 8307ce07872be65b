package io.evenkeel.app.operate;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code evenkeel drain}. */
@Command(name = "drain", description = "Take an endpoint out of rotation, until `undrain`.")
public final class DrainCommand implements Runnable {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(names = "--force", description = "Even if it is the service's last.")
    private boolean force;

    @Mixin
    private EndpointOptions endpoint = new EndpointOptions();

    @Override
    public void run() {
        boolean changed = endpoint.callDrains("PUT", force ? "?force" : "");
        spec.commandLine().getOut().println(endpoint + (changed ? " is drained" : " was drained already"));
    }
}
