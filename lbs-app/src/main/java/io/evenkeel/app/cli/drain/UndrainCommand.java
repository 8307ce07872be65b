package io.evenkeel.app.cli.drain;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code evenkeel undrain}. */
@Command(name = "undrain", description = "Lift an operator's drain. The endpoint comes back through slow start.")
public final class UndrainCommand implements Runnable {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Mixin
    private EndpointArguments endpoint = new EndpointArguments();

    @Override
    public void run() {
        boolean changed = endpoint.callDrains("DELETE", "");
        spec.commandLine()
                .getOut()
                .println(endpoint + (changed ? " is no longer drained" : " was not drained by an operator"));
    }
}
