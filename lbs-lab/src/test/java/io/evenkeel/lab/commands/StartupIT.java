package io.evenkeel.lab.commands;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that cannot start says why in one line, and does not disturb the one that is running. */
@ExtendWith(LabExtension.class)
class StartupIT {
    @ParameterizedTest
    @ValueSource(strings = {"--xds", "--reports", "--http", "--data"})
    void aPortOrDataFolderInUseIsNamedInOneLine(String flag, Lab lab, Server running) {
        Program second = Server.launch(lab, "serve", flag, running.flag(flag)).program();

        assertThat(second.awaitExit()).isEqualTo(1);
        assertThat(second.log()).hasLineCount(1).contains(flag, running.flag(flag));
        running.awaitReady();
    }

    @ParameterizedTest
    @CsvSource({"--xsd, 127.0.0.1:1, --xsd", "--xds, 18000, HOST:PORT", "--advertise, worker_1, letters"})
    void aBadFlagIsNamedInOneLine(String flag, String value, String complaint, Lab lab) {
        Program serve = Server.launch(lab, "serve", flag, value).program();

        assertThat(serve.awaitExit()).isEqualTo(2);
        assertThat(serve.log()).hasLineCount(1).contains(flag, complaint);
    }

    @Test
    void dnsShowsNothingThatOtherListenersHideUnlessItIsNamed(Lab lab) {
        String access = lab.newFile("access.yaml", "callers: []").toString();

        Program open = Server.launch(lab, "serve", "--dns", "192.0.2.1:53").program();
        Program guarded = Server.launch(lab, "serve", "--dns", "127.0.0.1:0", "--access", access)
                .program();

        assertThat(open.awaitExit()).isEqualTo(1);
        assertThat(open.log()).hasLineCount(1).contains("--dns", "open to other machines");
        assertThat(guarded.awaitExit()).isEqualTo(1);
        assertThat(guarded.log()).hasLineCount(1).contains("--dns-services");
    }

    @Test
    void aMissingConfigFolderEndsAServerWhoseListenersAreOpenAlready(Lab lab) {
        Program serve = Server.launch(
                        lab, "serve", "--config", lab.newPath("missing").toString())
                .program();

        assertThat(serve.awaitExit()).isEqualTo(1);
        assertThat(serve.log().lines()).last().asString().contains("--config", "a folder of service files");
    }

    /** The launcher gives an agent only some of the jars. */
    @Test
    void anAgentReadsItsTokenFileAndNamesABadOneInOneLine(Lab lab, Server running) {
        Product.Outcome agent = Product.run(
                lab,
                "agent",
                "--service=cart",
                "--address=127.0.0.1:1",
                "--reports=" + running.flag("--reports"),
                "--token-file=" + lab.newFile("token", "short"));

        assertThat(agent.err()).hasLineCount(1).contains("--token-file", "one token");
    }
}
