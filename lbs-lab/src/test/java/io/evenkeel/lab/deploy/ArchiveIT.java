package io.evenkeel.lab.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.MoreCollectors;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What {@code mvn package} made, unpacked in a folder with a space in its name, and run through a symbolic link. */
@ExtendWith(LabExtension.class)
final class ArchiveIT {
    private static final String[] NOISE = {"WARN", "ERROR", "Exception"};

    private static Path home;
    private static Path command;

    @BeforeAll
    static void unpack(@TempDir Path temporary) throws IOException {
        Path archive;
        try (Stream<Path> built = Files.list(Tools.deployed("../lbs-app/target"))) {
            archive = built.filter(file -> file.toString().endsWith(".tar.gz")).collect(MoreCollectors.onlyElement());
        }
        Path folder = Files.createDirectory(temporary.resolve("my programs"));
        try (Lab lab = new Lab(temporary)) {
            Tools.run(lab, "tar", "-xzf", archive.toString(), "-C", folder.toString());
        }
        home = folder.resolve(archive.getFileName().toString().replace(".tar.gz", ""));
        command = Files.createSymbolicLink(
                temporary.resolve("evenkeel"), temporary.relativize(home.resolve("bin/evenkeel")));
    }

    @Test
    void itHoldsTheManualAndTheDeploymentFilesAndNoTestCode() {
        for (String file : List.of(
                "LICENSE",
                "CHANGELOG.md",
                "docs/operate/runbook.md",
                "deploy/helm/evenkeel/Chart.yaml",
                "deploy/prometheus/alerts.yaml")) {
            assertThat(home.resolve(file)).hasSameBinaryContentAs(Tools.deployed("../" + file));
        }
        assertThat(home.resolve("deploy/systemd/reload")).isExecutable();
        assertThat(home.resolve("lib")).isDirectoryNotContaining("regex:.*(junit|assertj|lbs-testkit|lbs-lab)[^/]*");
    }

    @Test
    void whatServeStoredOnTheBuildsJdkItServesOnJdk25WithNoWarning(Lab lab) throws IOException {
        String newest = jdk25();
        HostPort http = Ports.free();
        String[] serve = {"serve", "--http=" + http, "--xds=" + Ports.free(), "--reports=" + Ports.free()};

        Program before = start(lab, System.getProperty("java.home"), serve);
        awaitOk(before, http, "/readyz");
        Http.body(Http.post(http, "/v1/reports", "{\"service\": \"cart\", \"address\": \"10.0.0.1:80\"}"), 202);
        awaitOk(before, http, "/v1/services/cart");
        assertThat(before.stop()).isZero();
        assertThat(before.log()).doesNotContain(NOISE);

        Program after = start(lab, newest, serve);
        awaitOk(after, http, "/v1/services/cart");
        assertThat(ProcessHandle.of(after.pid()).orElseThrow().info().command()).contains(newest + "/bin/java");
        assertThat(after.stop()).isZero();
        assertThat(after.log()).doesNotContain(NOISE);
    }

    /** DemoIT watches it to its end, on the build's JDK. */
    @Test
    void theDemoRunsOnJdk25WithNoWarning(Lab lab) throws IOException {
        Program demo = start(lab, jdk25(), "demo");

        Lab.await("traffic").failFast(demo::requireAlive).until(() -> demo.log().contains("Equal weights"));
        demo.stop();

        assertThat(demo.log()).doesNotContain(NOISE);
    }

    private static String jdk25() throws IOException {
        return Path.of(Peer.JAVA_25.program())
                .resolveSibling("../java-25/env/lib/jvm")
                .toRealPath()
                .toString();
    }

    private static Program start(Lab lab, String jdk, String... arguments) {
        return lab.start(
                arguments[0],
                Map.of("JAVA_HOME", jdk, "EVENKEEL_JAVA_OPTS", System.getProperty("evenkeel.java.options", "")),
                Stream.concat(Stream.of(command.toString()), Stream.of(arguments))
                        .toList());
    }

    private static void awaitOk(Program program, HostPort http, String path) {
        Lab.await(path)
                .failFast(program::requireAlive)
                .ignoreException(UncheckedIOException.class)
                .until(() -> Http.get(http, path).statusCode() == 200);
    }
}
