package io.evenkeel.app.cli;

import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that prints. Its streams are picocli's, so that whoever runs it in their own process can give it others. */
public abstract class PrintingCommand {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    protected CommandSpec spec;

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }
}
