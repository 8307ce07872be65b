package io.evenkeel.lab.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What {@code mvn package} made, unpacked in a folder with a space in its name, and run through a symbolic link. */
@ExtendWith(LabExtension.class)
final class ArchiveIT {
    private static final String[] NOISE = {"WARN", "ERROR", "Exception", "[warning]", "[error]"};
    private static final Pattern JAR = Pattern.compile("/lib/([^/:]+\\.jar)");

    private static Path home;
    private static Path agentHome;
    private static Path command;

    @BeforeAll
    static void unpack(@TempDir Path temporary) throws IOException {
        Path folder = Files.createDirectory(temporary.resolve("my programs"));
        try (Lab lab = new Lab(temporary)) {
            home = unpack(lab, "evenkeel-[0-9]*.tar.gz", folder);
            agentHome = unpack(lab, "evenkeel-agent-*.tar.gz", folder);
        }
        command = Files.createSymbolicLink(
                temporary.resolve("evenkeel"), temporary.relativize(home.resolve("bin/evenkeel")));
    }

    private static Path unpack(Lab lab, String pattern, Path folder) throws IOException {
        try (DirectoryStream<Path> built = Files.newDirectoryStream(Tools.deployed("../lbs-app/target"), pattern)) {
            Path archive = Iterables.getOnlyElement(built);
            Tools.run(lab, "tar", "-xzf", archive.toString(), "-C", folder.toString());
            return folder.resolve(archive.getFileName().toString().replace(".tar.gz", ""));
        }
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
    void whatWasStoredAndPreparedOnTheBuildsJdkIsNoObstacleOnJdk25(Lab lab) throws IOException {
        String newest = jdk25();
        HostPort http = Ports.free();
        String[] serve = {"serve", "--http=" + http, "--xds=" + Ports.free(), "--reports=" + Ports.free()};

        Program prepare = start(lab, System.getProperty("java.home"), "prepare");
        // It needs the CPU time of ten starts.
        Lab.await("prepare to end")
                .atMost(Lab.PATIENCE.multipliedBy(4))
                .until(() -> ProcessHandle.of(prepare.pid()).isEmpty());
        assertThat(prepare.awaitExit()).isZero();
        assertThat(prepare.log()).isEmpty();

        Program before = start(lab, System.getProperty("java.home"), serve);
        awaitOk(before, http, "/readyz");
        assertThat(Files.readString(Path.of("/proc/" + before.pid() + "/maps"))).contains("lib/classes.jsa");
        awaitOk(before, http, "/metrics");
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

    /** The other tests of the agent run it from the whole product, so it must have the same jars there. */
    @Test
    void theAgentsOwnArchiveReportsWithTheJarsThatEveryAgentHas(Lab lab, Server serve) throws IOException {
        List<String> flags = List.of(
                "--service=archived",
                "--address=127.0.0.1:1",
                "--pid=" + serve.program().pid(),
                "--reports=" + serve.reports());
        Program alone = lab.start(
                "agent",
                Map.of(),
                Lists.asList(agentHome.resolve("bin/evenkeel-agent").toString(), flags.toArray(String[]::new)));
        Lab.await("its report")
                .failFast(alone::requireAlive)
                .until(() -> serve.table("archived").isPresent());

        Program usual = Product.start(lab, Lists.asList("agent", flags.toArray(String[]::new)));
        List<String> shipped;
        try (Stream<Path> jars = Files.list(agentHome.resolve("lib"))) {
            shipped = jars.map(jar -> jar.getFileName().toString()).toList();
        }
        Lab.await("the same jars")
                .untilAsserted(() -> assertThat(classPath(usual)).hasSameElementsAs(shipped));
    }

    private static List<String> classPath(Program program) throws IOException {
        String environment = Files.readString(Path.of("/proc/" + program.pid() + "/environ"), ISO_8859_1);
        return JAR.matcher(environment).results().map(jar -> jar.group(1)).toList();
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
                Map.of("JAVA_HOME", jdk, "EVENKEEL_JAVA_OPTS", "-XX:TieredStopAtLevel=1"),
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
