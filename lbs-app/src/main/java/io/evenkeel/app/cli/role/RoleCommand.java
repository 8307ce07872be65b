package io.evenkeel.app.cli.role;

import io.evenkeel.app.cli.log.LogOptions;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.app.server.Roles;
import java.util.concurrent.Callable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that runs a {@link ServerProcess} until a signal comes, or a successor. */
abstract class RoleCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Mixin
    private LogOptions log = new LogOptions();

    abstract Roles plan();

    @Override
    public final Integer call() {
        log.apply();
        Roles plan = plan();
        if (plan.data().isEmpty() && !plan.process().store.isGiven()) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--store is missing; separate roles meet in etcd or ZooKeeper, and only `serve` embeds one");
        }
        if (plan.process().maxStreams < 1) {
            throw new ParameterException(
                    spec.commandLine(), "--max-streams: got " + plan.process().maxStreams + ", expected 1 or more");
        }
        ServerProcess node = ServerProcess.start(plan);
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            node.close();
                            // A drained exit is a clean one. The JVM would report the signal, which supervisors take
                            // for a failure.
                            Runtime.getRuntime().halt(ExitCode.OK);
                        },
                        "shutdown"));
        node.replaced().join();
        node.close();
        return ExitCode.OK;
    }
}
