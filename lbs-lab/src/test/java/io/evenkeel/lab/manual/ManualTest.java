package io.evenkeel.lab.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.app.Evenkeel;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Holds every page against the product, as far as that needs no server. Each test lists all the faults that it finds. */
class ManualTest {
    /** The arguments after {@code evenkeel}, up to whatever the shell takes for itself. */
    private static final Pattern INVOCATION = Pattern.compile(
            "(?:^|[;&|(] ?|sudo |exec )(?:\\w+=\\S+ )*(?:[\\w./*-]*/)?evenkeel ((?:'[^']*'|\"[^\"]*\"|\\$\\([^)]*\\)|[^;&|<>#)])*+)");

    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|\\$\\([^)]*\\)|\\S)++");
    private static final Pattern METER = Pattern.compile("\"(evenkeel\\.[a-z0-9.]+)\"");
    private static final Pattern METRIC_ROW = Pattern.compile("(?m)^\\| `(evenkeel_\\w+)` \\|");

    private static List<Page> pages;

    private final CommandLine program = Evenkeel.commandLine(Map.of());
    private final List<String> faults = new ArrayList<>();

    @BeforeAll
    static void read() throws IOException {
        pages = Page.all();
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() {
        int checked = 0;
        for (Page page : pages) {
            for (String link : page.links()) {
                URI uri = URI.create(link);
                if (uri.isAbsolute()) {
                    continue;
                }
                Path target =
                        uri.getPath().isEmpty() ? page.file() : page.file().resolveSibling(uri.getPath());
                if (!Files.exists(target)
                        || (uri.getFragment() != null
                                && !Page.read(target).anchors().contains(uri.getFragment()))) {
                    faults.add(page + ": " + link);
                }
                checked++;
            }
        }
        assertThat(faults).isEmpty();
        assertThat(checked).isGreaterThan(pages.size());
    }

    @Test
    void everyCommandIsOneThatTheProgramTakes() {

        int checked = 0;
        for (Page page : pages) {
            for (FencedCodeBlock block : page.blocks("sh", "bash", "console")) {
                for (List<String> words : invocations(Page.commands(block))) {
                    // With a variable or an ellipsis in it, only its names can be checked.
                    if (hasKnownNames(page, words) && !words.toString().contains("$") && !words.contains("…")) {
                        parse(page, words);
                    }
                    checked++;
                }
            }
            invocations(page.spans()).forEach(words -> hasKnownNames(page, words));
        }
        assertThat(faults).isEmpty();
        assertThat(checked).isGreaterThan(pages.size());
    }

    @Test
    void everyYamlAndJsonExampleParsesAndEveryServiceFilePassesCheck(@TempDir Path folder) throws IOException {
        StringWriter schema = new StringWriter();
        program.setOut(new PrintWriter(schema, true)).execute("config", "schema");
        JsonNode keys = Json.MAPPER.readTree(schema.toString()).path("properties");
        Files.writeString(folder.resolve("machines.csv"), "value\n1\n2\n");
        Files.writeString(folder.resolve("requests.csv"), "rps\n" + "100\n".repeat(300));
        int checked = 0;
        for (Page page : pages) {
            for (FencedCodeBlock block : page.blocks("yaml", "json")) {
                JsonNode example;
                try {
                    example = (block.getInfo().equals("yaml") ? new YAMLMapper() : Json.MAPPER)
                            .readTree(block.getLiteral());
                } catch (IOException e) {
                    faults.add(page + ": " + e.getMessage());
                    continue;
                }
                String file = Files.writeString(folder.resolve("example.yaml"), block.getLiteral())
                        .toString();
                if (page.file().endsWith("simulate.md") && block.getInfo().equals("yaml")) {
                    run(page, "simulate", file, "--strategy", "round_robin");
                } else if (isServiceFile(block, example, keys)) {
                    run(page, "check", file);
                    checked++;
                }
            }
        }
        assertThat(faults).isEmpty();
        assertThat(checked).isGreaterThan(5);
    }

    /** By the source, since many meters appear only in one role, or after a failure. */
    @Test
    void theMetricsPageHasExactlyTheMetersOfTheCode() throws IOException {
        Set<String> meters = new TreeSet<>();
        try (Stream<Path> files = Files.find(Page.ROOT, 12, (file, attributes) -> isProductSource(file))) {
            for (Path file : files.toList()) {
                String source = Files.readString(file);
                if (source.contains("io.micrometer")) {
                    METER.matcher(source)
                            .results()
                            .forEach(name -> meters.add(stem(name.group(1).replace('.', '_'))));
                }
            }
        }
        assertThat(METRIC_ROW
                        .matcher(Files.readString(Page.ROOT.resolve("docs/reference/metrics.md")))
                        .results()
                        .map(row -> stem(row.group(1))))
                .isNotEmpty()
                .hasSameElementsAs(meters);
    }

    @Test
    void theCommandsPageIsWhatTheProgramDeclares() throws IOException {
        Path page = Page.ROOT.resolve("docs/reference/commands.md");
        String text = Files.readString(page);
        String fresh =
                text.substring(0, text.indexOf(CommandReference.START)) + CommandReference.of(program.getCommandSpec());
        Path copy = Files.writeString(Path.of("target/commands.md"), fresh);

        assertThat(page)
                .as("to bring it up to date, copy lbs-lab/%s over it", copy)
                .hasSameTextualContentAs(copy);
    }

    private static boolean isProductSource(Path file) {
        return file.toString().matches("\\.\\./(?!lbs-lab/)[^/]+/src/main/java/.*\\.java");
    }

    private static String stem(String metric) {
        return metric.replaceAll("_(total|seconds)$", "");
    }

    /** An agent's file and a model fleet have endpoints too, so their examples begin with the command that reads them. */
    private static boolean isServiceFile(FencedCodeBlock block, JsonNode example, JsonNode keys) {
        return block.getInfo().equals("yaml")
                && !block.getLiteral().matches("(?s)#[^\\n]*evenkeel (agent|simulate).*")
                && example.isObject()
                && keys.has(example.fieldNames().next());
    }

    private static List<List<String>> invocations(List<String> commands) {
        return commands.stream()
                .flatMap(command ->
                        INVOCATION.matcher(command.replace("\\\n", " ")).results())
                .map(found -> WORD.matcher(found.group(1))
                        .results()
                        .map(word -> word.group().replaceAll("['\"]", ""))
                        .toList())
                .toList();
    }

    @CanIgnoreReturnValue
    private boolean hasKnownNames(Page page, List<String> words) {
        CommandSpec command = program.getCommandSpec();
        for (String word : words) {
            CommandLine subcommand = command.subcommands().get(word);
            if (subcommand != null) {
                command = subcommand.getCommandSpec();
            } else if (word.startsWith("--")
                    ? command.findOption(word.replaceAll("=.*", "")) == null
                    : !command.subcommands().isEmpty() && word.matches("[a-z]+")) {
                faults.add(page + ": " + command.qualifiedName() + " has no " + word);
                return false;
            }
        }
        return true;
    }

    private void parse(Page page, List<String> words) {
        try {
            program.parseArgs(words.toArray(String[]::new));
        } catch (ParameterException e) {
            faults.add(page + ": " + words + ": " + e.getMessage());
        }
    }

    private void run(Page page, String... arguments) {
        StringWriter said = new StringWriter();
        PrintWriter both = new PrintWriter(said, true);
        if (program.setOut(both).setErr(both).execute(arguments) != 0) {
            faults.add(page + ": " + said);
        }
    }
}
