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
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The commands that run a {@link ServerProcess}, until a signal comes, or a successor. */
public abstract class RoleCommand extends LongRunningCommand {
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

    @Command(
            name = "serve",
            description = "Run every role in one process, on an embedded store unless --store is given.")
    public static final class Serve extends RoleCommand {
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
                description =
                        "The folder of the embedded store or, with --store, of the last routing tables. Default: ./${DEFAULT-VALUE}.")
        private Path data = Roles.DEFAULT_DATA;

        /** Runs {@code serve} inside this process until the lifetime ends, with no regard for the environment. Returns once it is ready. */
        public static ServerProcess start(Lifetime lifetime, String... flags) throws InterruptedException {
            Serve command = new Serve();
            command.worker = new WorkerOptions(Map.of());
            FlagConverter.registerAll(new CommandLine(command)).parseArgs(flags);
            ServerProcess server = new ServerProcess(command.roles(), lifetime);
            server.becomeReady();
            return server;
        }

        @Override
        Roles roles() {
            return new Roles(
                    process, Optional.of(proxy), Optional.of(worker), Optional.of(aggregator), Optional.of(data));
        }
    }

    @Command(name = "worker", description = "Own a share of the services, and serve all of them over xDS.")
    public static final class Worker extends RoleCommand {
        @Mixin
        private WorkerOptions worker = new WorkerOptions(System.getenv());

        @Mixin
        private ProxyOptions proxy = new ProxyOptions();

        @Mixin
        private ProcessOptions process = new ProcessOptions();

        @Option(
                names = "--data",
                paramLabel = "DIR",
                description =
                        "Where to save the routing tables, to serve them after a restart while the store is down. Default: nowhere.")
        private @Nullable Path data;

        @Override
        Roles roles() {
            return new Roles(
                    process, Optional.of(proxy), Optional.of(worker), Optional.empty(), Optional.ofNullable(data));
        }
    }

    @Command(name = "proxy", description = "Take reports, and forward each to the worker that owns its service.")
    public static final class Proxy extends RoleCommand {
        @Mixin
        private ProxyOptions proxy = new ProxyOptions();

        @Mixin
        private ProcessOptions process = new ProcessOptions();

        @Override
        Roles roles() {
            return new Roles(process, Optional.of(proxy), Optional.empty(), Optional.empty(), Optional.empty());
        }
    }

    @Command(
            name = "aggregator",
            description = "Keep the routing DB's configuration in step with a folder of service files.")
    public static final class Aggregator extends RoleCommand {
        @Mixin
        private AggregatorOptions aggregator = new AggregatorOptions();

        @Mixin
        private ProcessOptions process = new ProcessOptions();

        @Override
        Roles roles() {
            return new Roles(process, Optional.empty(), Optional.empty(), Optional.of(aggregator), Optional.empty());
        }
    }
}
