package io.evenkeel.app.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.app.cli.EnvironmentDefaults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

final class KubernetesOptionsTest {
    private static final Map<String, String> POD =
            Map.of("KUBERNETES_SERVICE_HOST", "127.0.0.1", "KUBERNETES_SERVICE_PORT", "1");

    @TempDir
    Path account;

    @Test
    void outsideAPodOrWithoutATokenThereIsNoCluster() throws IOException {
        assertThat(parse(POD).open()).isEmpty();
        Path token = Files.writeString(account.resolve("token"), "token");
        assertThat(parse(Map.of("KUBECONFIG", token.toString())).open()).isEmpty();
    }

    @Test
    void inAPodItsServiceAccountIsUsedUnlessThatIsTurnedOff() throws IOException {
        Files.writeString(account.resolve("token"), "token");
        assertThatThrownBy(parse(POD)::open).hasMessageContaining("ca.crt");

        Map<String, String> off = new HashMap<>(POD);
        off.put("EVENKEEL_NO_KUBERNETES", "true");
        assertThat(parse(POD, "--no-kubernetes").open()).isEmpty();
        assertThat(parse(off).open()).isEmpty();
        assertThat(parse(off, "--no-kubernetes").open()).isEmpty();
    }

    @Test
    void mistakesNameTheirFlag() {
        String missing = "--kubeconfig=" + account.resolve("missing");
        assertThatThrownBy(parse(POD, missing)::open).hasMessageContainingAll("--kubeconfig", "can be read");
        assertThatThrownBy(parse(POD, missing, "--no-kubernetes")::open).hasMessageContaining("contradict");
        assertThatThrownBy(parse(POD, "--kubernetes-namespaces=shop,../x")::namespaces)
                .hasMessageContainingAll("--kubernetes-namespaces", "../x");
        assertThatThrownBy(parse(POD, "--kubernetes-labels=shard=3")::labels)
                .hasMessageContaining("--kubernetes-labels");
        assertThat(parse(POD, "--kubernetes-labels=shard,app.kubernetes.io/name")
                        .labels())
                .hasSize(2);
    }

    private KubernetesOptions parse(Map<String, String> environment, String... flags) {
        KubernetesOptions options = new KubernetesOptions(environment, account);
        new CommandLine(options)
                .setDefaultValueProvider(new EnvironmentDefaults(environment))
                .parseArgs(flags);
        return options;
    }
}
