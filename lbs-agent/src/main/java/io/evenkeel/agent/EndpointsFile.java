package io.evenkeel.agent;

import com.google.common.base.Splitter;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.FlagConverter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Several endpoints for one agent. The keys of an entry are the flags of {@link EndpointOptions}, with underscores. */
final class EndpointsFile {
    static final int MAX_ENDPOINTS = 100;
    private static final Pattern FLAG = Pattern.compile("--[a-z-]+");

    private EndpointsFile() {}

    /** Where an entry is silent, the flag of {@code command} holds. */
    static List<MonitoredEndpoint.Plan> read(Path file, CommandSpec command) {
        Document document = Document.parse(bytes(file));
        Value list = document.root().fields("endpoints").get("endpoints").required("a list of endpoints");
        List<Value> entries = list.list();
        if (list.isList() && (entries.isEmpty() || entries.size() > MAX_ENDPOINTS)) {
            list.reject(entries.size() + " endpoints", "1 to " + MAX_ENDPOINTS + " for one agent");
        }
        List<MonitoredEndpoint.Plan> plans = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Value entry : entries.subList(0, Math.min(entries.size(), MAX_ENDPOINTS))) {
            plan(entry, command).ifPresent(plan -> {
                plans.add(plan);
                if (!seen.add(plan.identity().toString())) {
                    entry.reject(plan.identity().toString(), "each endpoint only once");
                }
            });
        }
        if (!document.problems().isEmpty()) {
            throw new Failure(document.problems().stream()
                    .map(problem -> problem.describe(file.toString()))
                    .collect(Collectors.joining("\n")));
        }
        return plans;
    }

    private static Optional<MonitoredEndpoint.Plan> plan(Value entry, CommandSpec command) {
        EndpointOptions options = new EndpointOptions();
        CommandLine parser = FlagConverter.registerAll(new CommandLine(options)).setInterpolateVariables(false);
        Fields fields = entry.fields(parser.getCommandSpec().options().stream()
                .map(option -> key(option.longestName()))
                .toArray(String[]::new));
        parser.setDefaultValueProvider(option -> {
            String flag = ((OptionSpec) option).longestName();
            Value value = fields.get(key(flag));
            Object inherited = command.findOption(flag).getValue();
            if (inherited instanceof List) {
                return null;
            }
            return (option.type() == boolean.class ? value.bool().map(String::valueOf) : value.text())
                    .orElse(Objects.toString(inherited, null));
        });
        try {
            parser.parseArgs();
            options.labels =
                    labels(fields.get("label"), command.findOption("--label").getValue());
            return Optional.of(options.plan());
        } catch (ParameterException e) {
            // Whatever picocli does not convert for us is a number.
            String refusal = String.valueOf(e.getMessage());
            (e.getArgSpec() instanceof OptionSpec option ? fields.get(key(option.longestName())) : entry)
                    .reject(refusal.contains(", expected ") ? refusal.replaceFirst(".*, expected ", "") : "a number");
        } catch (InvalidValueException e) {
            (e.field().startsWith("--") ? fields.get(key(e.field())) : entry)
                    .reject(e.value(), FLAG.matcher(e.expected()).replaceAll(flag -> key(flag.group())));
        }
        return Optional.empty();
    }

    /** As {@code NAME=VALUE}. An entry's replace the command's. In a mapping, a comma is only text. */
    private static List<String> labels(Value value, List<String> inherited) {
        if (value.isAbsent()) {
            return inherited;
        }
        if (value.isMapping()) {
            return value.entries().stream()
                    .map(entry -> entry.key().text().orElse("") + "="
                            + entry.value()
                                    .required("a value for each label")
                                    .text()
                                    .orElse(""))
                    .toList();
        }
        return value.oneOrMany().stream()
                .flatMap(item -> item.text().stream())
                .flatMap(Splitter.on(',')::splitToStream)
                .toList();
    }

    private static String key(String flag) {
        return flag.substring(2).replace('-', '_');
    }

    private static byte[] bytes(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return in.readNBytes(Document.MAX_BYTES + 1);
        } catch (IOException e) {
            throw new InvalidValueException("--endpoints", file, "a file that can be read");
        }
    }
}
