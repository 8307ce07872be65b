package io.evenkeel.app.cli.role;

import io.evenkeel.app.server.Roles;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.transport.process.Lifetime;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that runs a {@link ServerProcess} until a signal comes, or a successor. */
abstract class RoleCommand extends LongRunningCommand {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    abstract Roles roles();

    @Override
    protected final void run(Lifetime lifetime) throws InterruptedException {
        Roles roles = roles();
        roles.usageError().ifPresent(error -> {
            throw new ParameterException(spec.commandLine(), error);
        });
        ServerProcess server = new ServerProcess(roles, lifetime);
        lifetime.endOnSignal();
        server.becomeReady();
        server.awaitSuccessor();
    }
}
