package io.evenkeel.lab.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** {@code ./evenkeel}, in a checkout of one source file, with a Maven that copies that file to where the program goes. */
@ExtendWith(LabExtension.class)
final class LauncherIT {
    private Lab lab;
    private Path checkout;

    @BeforeEach
    void checkOut(Lab given) throws IOException {
        lab = given;
        checkout = lab.newPath("a checkout");
        write("evenkeel", Files.readString(Tools.deployed("../evenkeel")));
        write("pom.xml", "");
        write("lbs-app/pom.xml", "");
        write("lbs-app/src/main/program", "#!/bin/sh\necho first \"$@\"");
        write("tools/mvn", """
                #!/bin/sh
                echo "Maven's output"
                echo build >>builds
                while [ -e hold ]; do sleep 0.05; done
                [ ! -e broken ] || exit 1
                mkdir -p lbs-app/target/dist/dist/bin
                cp lbs-app/src/main/program lbs-app/target/dist/dist/bin/evenkeel
                """);
    }

    @Test
    void itBuildsOnlyWhenASourceHasChangedAndKeepsStandardOutputForTheProgram() throws IOException {
        Launch first = launch();
        assertThat(first.output()).isEqualTo("first a  b\n");
        assertThat(first.program.log()).contains("Maven's output", "first prepare");
        write("docs/page.md", "");
        assertThat(launch().output()).isEqualTo("first a  b\n");
        assertThat(builds()).isEqualTo(1);

        write("lbs-app/src/main/program", "#!/bin/sh\necho second");
        assertThat(launch().output()).isEqualTo("second\n");
    }

    @Test
    void severalThatStartAtOnceBuildOnce() throws IOException {
        write("hold", "");
        List<Launch> launches = Stream.generate(this::launch).limit(4).toList();
        Lab.await("a build to begin").until(() -> Files.exists(checkout.resolve("builds")));
        Files.delete(checkout.resolve("hold"));

        for (Launch launch : launches) {
            assertThat(launch.output()).isEqualTo("first a  b\n");
        }
        assertThat(builds()).isEqualTo(1);
    }

    @Test
    void aFailedBuildNeverRunsTheStaleProgramAndIsTriedAgain() throws IOException {
        assertThat(launch().output()).startsWith("first");
        write("lbs-app/src/main/program", "#!/bin/sh\necho second");
        write("broken", "");
        Launch failed = launch();
        assertThat(failed.program.awaitExit()).isEqualTo(1);
        assertThat(failed.out).isEmptyFile();

        Files.delete(checkout.resolve("broken"));
        assertThat(launch().output()).isEqualTo("second\n");
    }

    @Test
    void aFailureToPrepareIsNoObstacleAndASignalReachesTheProgram() throws IOException {
        write(
                "lbs-app/src/main/program",
                "#!/bin/sh\n[ \"$1\" != prepare ] || exit 1\ntrap 'exit 7' TERM\necho running >&2\nwhile sleep 0.05; do :; done");
        Program program = launch().program;
        Lab.await("the program").until(() -> program.log().contains("running"));

        assertThat(program.stop()).isEqualTo(7);
    }

    private record Launch(Program program, Path out) {
        String output() throws IOException {
            assertThat(program.awaitExit()).isZero();
            return Files.readString(out);
        }
    }

    private Launch launch() {
        Path out = lab.newPath("out");
        return new Launch(
                lab.start(
                        "launcher",
                        Map.of("PATH", checkout.resolve("tools") + ":" + System.getenv("PATH")),
                        List.of(
                                "sh",
                                "-c",
                                "exec \"$0\" 'a  b' >\"$1\"",
                                checkout.resolve("evenkeel").toString(),
                                out.toString())),
                out);
    }

    private int builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds")).size();
    }

    /** A shell writes it: a file that this JVM had open while another test forked could not be executed. */
    private void write(String name, String text) {
        Tools.run(
                lab,
                "sh",
                "-c",
                "mkdir -p \"${0%/*}\" && printf %s \"$1\" >\"$0\" && chmod +x \"$0\"",
                checkout.resolve(name).toString(),
                text);
    }
}
