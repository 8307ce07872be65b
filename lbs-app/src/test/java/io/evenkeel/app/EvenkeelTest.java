package io.evenkeel.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class EvenkeelTest {
    private record Outcome(int status, String out, String err) {}

    static Stream<String> commands() {
        return under(Evenkeel.commandLine(Map.of()))
                .map(command -> command.getCommandSpec().qualifiedName().replaceFirst("evenkeel ?", ""));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandHasHelp(String command) {
        Outcome outcome = run(Map.of(), command + " --help");

        assertThat(outcome.status()).isZero();
        assertThat(outcome.out()).startsWith(("Usage: evenkeel " + command).strip());
    }

    @Test
    void wrongUsageExitsTwoWithOneLineAndAGuess() {
        Outcome outcome = run(Map.of(), "serve --confg services");

        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("--confg", "did you mean --config?").hasLineCount(1);
    }

    @Test
    void aVariableStandsInForItsFlagAndTheFlagWins() {
        Map<String, String> environment = Map.of("EVENKEEL_NODE_ID", "from-variable", "EVENKEEL_XDS", "");

        assertThat(run(environment, "bootstrap grpc").out()).contains("from-variable", "127.0.0.1:18000");
        assertThat(run(environment, "bootstrap grpc --node-id from-flag").out())
                .contains("from-flag")
                .doesNotContain("from-variable");
    }

    @Test
    void aBadVariableIsRefusedInOneLine() {
        Outcome outcome = run(Map.of("EVENKEEL_XDS", "nowhere"), "bootstrap grpc");

        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("EVENKEEL_XDS", "nowhere").hasLineCount(1);
    }

    private static Stream<CommandLine> under(CommandLine command) {
        return Stream.concat(
                Stream.of(command), command.getSubcommands().values().stream().flatMap(EvenkeelTest::under));
    }

    private static Outcome run(Map<String, String> environment, String arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Evenkeel.commandLine(environment)
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments.strip().split(" ", -1));
        return new Outcome(status, out.toString(), err.toString());
    }
}
