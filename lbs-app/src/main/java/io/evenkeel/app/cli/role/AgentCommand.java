package io.evenkeel.app.cli.role;

import io.evenkeel.agent.Agent;
import io.evenkeel.app.cli.log.LogOptions;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

/** {@code evenkeel agent}. */
@Command(name = "agent", description = "Report the load of processes or containers beside it.")
public final class AgentCommand implements Callable<Integer> {
    @Mixin
    private Agent agent = new Agent();

    @Mixin
    private LogOptions log = new LogOptions();

    @Override
    public Integer call() throws InterruptedException {
        log.apply();
        agent.run();
        return ExitCode.OK;
    }
}
