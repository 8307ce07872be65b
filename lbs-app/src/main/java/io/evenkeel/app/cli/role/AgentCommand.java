package io.evenkeel.app.cli.role;

import io.evenkeel.agent.Agent;
import io.evenkeel.agent.AgentOptions;
import io.evenkeel.transport.process.Lifetime;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code evenkeel agent}. */
@Command(name = "agent", description = "Report the load of processes or containers beside it.")
public final class AgentCommand extends LongRunningCommand {
    @Mixin
    private AgentOptions options = new AgentOptions();

    @Override
    protected void run(Lifetime lifetime) throws InterruptedException {
        new Agent(options, lifetime).run();
    }
}
