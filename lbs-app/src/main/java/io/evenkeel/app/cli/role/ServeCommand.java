package io.evenkeel.app.cli.role;

import io.evenkeel.app.server.AggregatorOptions;
import io.evenkeel.app.server.ProcessOptions;
import io.evenkeel.app.server.ProxyOptions;
import io.evenkeel.app.server.Roles;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.app.server.WorkerOptions;
import io.evenkeel.transport.process.FlagConverter;
import io.evenkeel.transport.process.Lifetime;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code evenkeel serve}. */
@Command(name = "serve", description = "Run every role in one process, on an embedded store unless --store is given.")
public final class ServeCommand extends RoleCommand {
    @Mixin
    private WorkerOptions worker = new WorkerOptions(System.getenv());

    @Mixin
    private ProxyOptions proxy = new ProxyOptions();

    @Mixin
    private AggregatorOptions aggregator = new AggregatorOptions();

    @Mixin
    private ProcessOptions process = new ProcessOptions();

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "The folder of the embedded store. Default: ./${DEFAULT-VALUE}.")
    private Path data = Roles.DEFAULT_DATA;

    /** Runs {@code serve} inside this process until the lifetime ends, with no regard for the environment. Returns once it is ready. */
    public static ServerProcess start(Lifetime lifetime, String... flags) throws InterruptedException {
        ServeCommand command = new ServeCommand();
        command.worker = new WorkerOptions(Map.of());
        FlagConverter.registerAll(new CommandLine(command)).parseArgs(flags);
        ServerProcess server = new ServerProcess(command.roles(), lifetime);
        server.becomeReady();
        return server;
    }

    @Override
    Roles roles() {
        return new Roles(process, Optional.of(proxy), Optional.of(worker), Optional.of(aggregator), Optional.of(data));
    }
}
