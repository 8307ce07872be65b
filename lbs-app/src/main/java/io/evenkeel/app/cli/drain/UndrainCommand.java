package io.evenkeel.app.cli.drain;

import io.evenkeel.app.cli.PrintingCommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code evenkeel undrain}. */
@Command(name = "undrain", description = "Lift an operator's drain. The endpoint comes back through slow start.")
public final class UndrainCommand extends PrintingCommand implements Runnable {

    @Mixin
    private EndpointArguments endpoint = new EndpointArguments();

    @Override
    public void run() {
        boolean changed = endpoint.callDrains("DELETE", "");
        out().println(endpoint + (changed ? " is no longer drained" : " was not drained by an operator"));
    }
}
