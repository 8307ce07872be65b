package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.app.admin.config.InstalledStrategies;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** {@code evenkeel simulate}. */
@Command(name = "simulate", description = "Run the control law against a model fleet, and compare strategies.")
public final class SimulateCommand extends PrintingCommand implements Callable<Integer> {
    static final List<String> FLEETS = List.of(
            "mixed-hardware",
            "random-subsets",
            "slow-feedback",
            "noisy-neighbour",
            "cold-start",
            "stalled-io",
            "fails-fast",
            "idle-night",
            "large-subsets",
            "crowded-zone",
            "cpu-only-stall",
            "idle-then-launch",
            "rolling-deploy",
            "hot-shard",
            "autoscaled",
            "overflow");

    private static final int MAX_STRATEGIES = 8;

    enum Format {
        TABLE,
        JSON,
        HTML
    }

    @Parameters(
            arity = "0..1",
            paramLabel = "FLEET",
            completionCandidates = FleetNames.class,
            description = "A YAML file, or one of ${COMPLETION-CANDIDATES}. Default: the first.")
    private String fleet = FLEETS.get(0);

    @Option(
            names = "--strategy",
            paramLabel = "NAME",
            description = "A strategy, or a blend such as pid=30,round_robin=70. Repeat it to compare."
                    + " Default: pid and round_robin, and for a fleet of fixed size also capacity.")
    private List<String> chosen = List.of();

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Default: 150; for an autoscaled fleet, its whole demand curve.")
    private @Nullable Integer rounds;

    @Option(names = "--seed", paramLabel = "N", description = "Decides the fleet and the noise. Default: 1.")
    private long seed = 1;

    @Option(names = "--format", paramLabel = "FORMAT", description = "table, json or html. Default: table.")
    private Format format = Format.TABLE;

    @Option(names = "--output", paramLabel = "FILE", description = "Default: standard output.")
    private @Nullable Path output;

    @Option(names = "--show-fleet", description = "Print the fleet's YAML, to start a file of your own from.")
    private boolean showFleet;

    @Override
    public Integer call() {
        if (rounds != null && (rounds < 1 || rounds > FleetFile.MAX_ROUNDS)) {
            throw wrongUsage("--rounds", rounds, "a number from 1 to " + FleetFile.MAX_ROUNDS);
        }
        if (chosen.size() > MAX_STRATEGIES) {
            throw wrongUsage("--strategy", chosen.size() + " strategies", "at most " + MAX_STRATEGIES);
        }
        Document document = Document.parse(readFleet());
        Experiment experiment = FleetFile.read(document, Path.of(fleet));
        Strategies strategies = InstalledStrategies.load();
        Map<String, Map<String, Double>> blends = new LinkedHashMap<>();
        for (String text : chosen.isEmpty() ? experiment.strategies() : chosen) {
            blends.put(text, blend(text, strategies));
        }
        if (!document.problems().isEmpty()) {
            document.problems().forEach(problem -> err().println(problem.describe(fleet)));
            return ExitCode.SOFTWARE;
        }
        Experiment.Options options = new Experiment.Options(
                InvalidValueException.printable(fleet),
                strategies,
                blends,
                Objects.requireNonNullElse(rounds, experiment.rounds()),
                seed);
        write(showFleet ? document.text() : render(experiment.play(options)));
        return ExitCode.OK;
    }

    private String render(Findings findings) {
        return switch (format) {
            case TABLE -> TextReport.of(findings.page());
            case JSON -> Json.pretty(findings) + "\n";
            case HTML -> HtmlReport.of(findings.page());
        };
    }

    private Map<String, Double> blend(String text, Strategies strategies) {
        Map<String, Double> blend = new HashMap<>();
        String expected = "percentages that add up to 100, each strategy once, such as pid=30,round_robin=70";
        for (String part : text.split(",", -1)) {
            String[] sides = part.split("=", 2);
            String name = sides[0].strip();
            String percentage = sides.length == 2 ? sides[1].strip() : "100";
            if (!strategies.names().contains(name)) {
                throw wrongUsage("--strategy", name, "one of " + String.join(", ", strategies.names()));
            }
            if (!percentage.matches("[0-9]{1,3}(\\.[0-9]+)?") || blend.put(name, Double.valueOf(percentage)) != null) {
                throw wrongUsage("--strategy", text, expected);
            }
        }
        if (Math.abs(blend.values().stream().mapToDouble(Double::doubleValue).sum() - 100) > 0.11) {
            throw wrongUsage("--strategy", text, expected);
        }
        return blend;
    }

    private byte[] readFleet() {
        try (InputStream in = FLEETS.contains(fleet)
                ? SimulateCommand.class.getResourceAsStream(fleet + ".yaml")
                : Files.newInputStream(Path.of(fleet))) {
            return in.readNBytes(Document.MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new InvalidValueException(
                    "FLEET", fleet, "a file that exists, or one of " + String.join(", ", FLEETS));
        } catch (IOException e) {
            throw new Failure("cannot read " + fleet + "; check that it is a file that you may read", e);
        }
    }

    private void write(String text) {
        if (output == null) {
            out().print(text);
            out().flush();
            return;
        }
        try {
            Files.writeString(output, text);
        } catch (IOException e) {
            throw new Failure(
                    "cannot write " + output + "; check that its folder exists and that you may write there", e);
        }
    }

    private ParameterException wrongUsage(String flag, Object value, String expected) {
        return new ParameterException(
                spec.commandLine(), new InvalidValueException(flag, value, expected).getMessage());
    }

    static final class FleetNames extends ArrayList<String> {
        FleetNames() {
            super(FLEETS);
        }
    }
}
