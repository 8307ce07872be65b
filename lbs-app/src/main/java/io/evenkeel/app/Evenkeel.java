package io.evenkeel.app;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.app.cli.CompletionCommand;
import io.evenkeel.app.cli.EnvironmentDefaults;
import io.evenkeel.app.cli.bootstrap.BootstrapCommand;
import io.evenkeel.app.cli.config.CheckCommand;
import io.evenkeel.app.cli.config.ConfigCommand;
import io.evenkeel.app.cli.demo.DemoCommand;
import io.evenkeel.app.cli.drain.DrainCommand;
import io.evenkeel.app.cli.drain.UndrainCommand;
import io.evenkeel.app.cli.prepare.PrepareCommand;
import io.evenkeel.app.cli.role.AgentCommand;
import io.evenkeel.app.cli.role.RoleCommand;
import io.evenkeel.app.cli.simulate.SimulateCommand;
import io.evenkeel.app.cli.squeeze.SqueezeCommand;
import io.evenkeel.app.cli.status.CapacityCommand;
import io.evenkeel.app.cli.status.ClientsCommand;
import io.evenkeel.app.cli.status.ExplainCommand;
import io.evenkeel.app.cli.status.StatusCommand;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.FlagConverter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.bridge.SLF4JBridgeHandler;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code evenkeel} command. It exits 0 when done, 1 on failure or invalid input, and 2 on wrong usage. */
@Command(
        name = "evenkeel",
        description = "An xDS control plane that keeps every server of a fleet equally busy.",
        footer = "%nEach flag has an environment variable: --tls-cert is EVENKEEL_TLS_CERT.",
        mixinStandardHelpOptions = true,
        versionProvider = Evenkeel.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100)
public final class Evenkeel {
    private Evenkeel() {}

    public static void main(String[] args) {
        // gRPC logs through java.util.logging.
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
        System.exit(commandLine(System.getenv(), neededFor(args)).execute(args));
    }

    public static CommandLine commandLine(Map<String, String> environment) {
        return commandLine(environment, commands());
    }

    /** Reading every command's flags would take a good part of a start, so one that is named is read alone. */
    private static List<Class<?>> neededFor(String[] args) {
        String name = args.length == 0 ? "" : args[0];
        if (name.equals("agent")) {
            // The launcher leaves out the other commands' libraries.
            return List.of(AgentCommand.class);
        }
        List<Class<?>> named = commands().stream()
                .filter(command -> command.getAnnotation(Command.class).name().equals(name))
                .toList();
        return named.isEmpty() || named.contains(CompletionCommand.class) ? commands() : named;
    }

    private static List<Class<?>> commands() {
        return List.of(
                RoleCommand.Serve.class,
                RoleCommand.Worker.class,
                RoleCommand.Proxy.class,
                RoleCommand.Aggregator.class,
                AgentCommand.class,
                CheckCommand.class,
                ConfigCommand.class,
                StatusCommand.class,
                ExplainCommand.class,
                CapacityCommand.class,
                ClientsCommand.class,
                DrainCommand.class,
                UndrainCommand.class,
                SqueezeCommand.class,
                SimulateCommand.class,
                BootstrapCommand.class,
                DemoCommand.class,
                PrepareCommand.class,
                CompletionCommand.class);
    }

    private static CommandLine commandLine(Map<String, String> environment, List<Class<?>> commands) {
        CommandLine root = new CommandLine(new Evenkeel());
        for (Class<?> command : commands) {
            root.addSubcommand(command);
        }
        return FlagConverter.registerAll(root)
                .setDefaultValueProvider(new EnvironmentDefaults(environment))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((e, args) -> wrongUsage(e, environment))
                .setExecutionExceptionHandler(Evenkeel::failed);
    }

    private static int wrongUsage(ParameterException e, Map<String, String> environment) {
        CommandLine command = e.getCommandLine();
        if (!command.getSubcommands().isEmpty() && "Missing required subcommand".equals(e.getMessage())) {
            command.usage(command.getErr());
            return ExitCode.USAGE;
        }
        String guess = e instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? "did you mean " + unmatched.getSuggestions().get(0) + "? Or "
                : "";
        String source = Optional.ofNullable(e.getArgSpec())
                .flatMap(EnvironmentDefaults::variable)
                .filter(variable -> e.getValue() != null && e.getValue().equals(environment.get(variable)))
                .map(variable -> " (from " + variable + ")")
                .orElse("");
        command.getErr()
                .printf(
                        "evenkeel: %s%s; %ssee `%s --help`%n",
                        e.getMessage(), source, guess, command.getCommandSpec().qualifiedName());
        return ExitCode.USAGE;
    }

    private static int failed(Exception e, CommandLine command, ParseResult parsed) throws Exception {
        if (e instanceof Failure || e instanceof InvalidValueException) {
            command.getErr().println("evenkeel: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
        // Anything else is a bug, and its stack trace is what a report needs.
        throw e;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Evenkeel.class.getPackage().getImplementationVersion();
            return new String[] {"evenkeel " + Objects.requireNonNullElse(version, "(unpackaged)")};
        }
    }
}
