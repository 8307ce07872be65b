package io.evenkeel.app.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** {@code evenkeel completion}. */
@Command(
        name = "completion",
        description = {"Print a completion script for bash or zsh.", "Load it with: source <(evenkeel completion)"})
public final class CompletionCommand extends PrintingCommand implements Runnable {

    @Override
    public void run() {

        out().print(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
        out().flush();
    }
}
