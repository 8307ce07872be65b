package io.evenkeel.lab.deploy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Runs other projects' commands, away from the developer's own clusters, engines and settings. */
public final class Tools {
    private Tools() {}

    /** A file of {@code deploy/}. */
    public static Path deployed(String name) {
        // Tests run in the module's folder, and benchmarks at the root.
        return Path.of(Files.isDirectory(Path.of("deploy")) ? "deploy" : "../deploy", name)
                .toAbsolutePath()
                .normalize();
    }

    public static Program start(Lab lab, List<String> command) {
        String home = lab.newPath("home").toString();
        return lab.start(
                String.valueOf(Path.of(command.get(0)).getFileName()),
                Map.of("HOME", home, "KUBECONFIG", home + "/none", "DOCKER_HOST", "unix://" + home + "/none"),
                command);
    }

    /** What a command that must succeed wrote, to either stream. */
    @CanIgnoreReturnValue
    public static String run(Lab lab, String... command) {
        return run(lab, List.of(command));
    }

    @CanIgnoreReturnValue
    public static String run(Lab lab, List<String> command) {
        Program program = start(lab, command);
        if (program.awaitExit() != 0) {
            throw new IllegalStateException(command + " failed:\n" + program.log());
        }
        return program.log();
    }
}
