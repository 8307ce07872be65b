package io.evenkeel.lab.manual;

import java.lang.reflect.Member;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes the manual's tables of commands and flags from what {@code --help} prints, with shared flags listed once. */
final class CommandReference {
    static final String START = "<!-- The rest is made from the program's own help, by ManualTest. -->\n";

    /** By the class that declares them. */
    private static final Map<String, String> GROUPS = Map.ofEntries(
            Map.entry("ProcessOptions", "Process"),
            Map.entry("LogOptions", "Log"),
            Map.entry("WorkerOptions", "Worker"),
            Map.entry("KubernetesOptions", "Worker"),
            Map.entry("EndpointCallOptions", "Worker"),
            Map.entry("ProxyOptions", "Proxy"),
            Map.entry("AggregatorOptions", "Aggregator"),
            Map.entry("StoreFlags", "Store"),
            Map.entry("CredentialOptions", "Credential"),
            Map.entry("AccessOptions", "Access"),
            Map.entry("ClientOptions", "Bootstrap"));

    private final StringBuilder text = new StringBuilder(START);
    private final Map<String, Set<String>> shared = new LinkedHashMap<>();

    private CommandReference() {}

    static String of(CommandSpec program) {
        CommandReference reference = new CommandReference();
        reference.text.append("\n| command | job |\n|---|---|\n");
        for (CommandLine command : program.subcommands().values()) {
            String job = describe(command.getCommandSpec().usageMessage().description())
                    .replaceAll("\\. .*", ".");
            String anchor = leaves(command.getCommandSpec())
                    .findFirst()
                    .map(CommandReference::name)
                    .orElseThrow();
            reference.text.append(
                    "| [`%s`](#%s) | %s |\n".formatted(command.getCommandName(), anchor.replace(' ', '-'), job));
        }
        leaves(program).forEach(reference::add);
        reference.shared.forEach((group, rows) -> {
            reference.text.append("\n## ").append(group).append(" flags\n");
            reference.table(rows);
        });
        return reference.text.toString();
    }

    private void add(CommandSpec command) {
        String operands = command.positionalParameters().stream()
                .map(operand -> {
                    String label = operand.paramLabel() + (operand.isMultiValue() ? "…" : "");
                    return operand.arity().min() == 0 ? " [" + label + "]" : " " + label;
                })
                .collect(Collectors.joining());
        text.append("\n## %s\n\n`%s%s`\n\n%s\n"
                .formatted(
                        name(command),
                        command.qualifiedName(),
                        operands,
                        describe(command.usageMessage().description())));
        List<String> own = new ArrayList<>();
        Set<String> links = new LinkedHashSet<>();
        for (ArgSpec argument : command.args()) {
            if (argument.inherited()
                    || argument.hidden()
                    || argument.description().length == 0
                    || (argument instanceof OptionSpec option && (option.usageHelp() || option.versionHelp()))) {
                continue;
            }
            String group = argument.userObject() instanceof Member field
                    ? GROUPS.get(field.getDeclaringClass().getSimpleName())
                    : null;
            if (group == null) {
                own.add(row(argument));
            } else {
                shared.computeIfAbsent(group, unused -> new LinkedHashSet<>()).add(row(argument));
                links.add("[%1$s](#%1$s-flags)".formatted(group.toLowerCase(Locale.ROOT)));
            }
        }
        table(own);
        if (!links.isEmpty()) {
            text.append("\nShared flags: ").append(String.join(", ", links)).append(".\n");
        }
    }

    private void table(Collection<String> rows) {
        if (!rows.isEmpty()) {
            text.append("\n| argument | meaning |\n|---|---|\n").append(String.join("", rows));
        }
    }

    private static String row(ArgSpec argument) {
        String usage = argument instanceof OptionSpec option
                ? option.longestName() + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
                : argument.paramLabel();
        return "| `%s` | %s |\n"
                .formatted(
                        usage.replace("|", "\\|"),
                        describe(argument.description()).replace("|", "\\|"));
    }

    private static String describe(String[] lines) {
        return String.join(" ", lines)
                .replaceAll("(?<![\\w`-])--[a-z-]+", "`$0`")
                .replace("<", "\\<");
    }

    private static String name(CommandSpec command) {
        return command.qualifiedName().substring(command.root().name().length() + 1);
    }

    private static Stream<CommandSpec> leaves(CommandSpec command) {
        return command.subcommands().isEmpty()
                ? Stream.of(command)
                // Reflection lists subcommands that are methods in no fixed order.
                : command.subcommands().values().stream()
                        .map(CommandLine::getCommandSpec)
                        .sorted(Comparator.comparing(child -> command.parent() == null ? "" : child.name()))
                        .flatMap(CommandReference::leaves);
    }
}
