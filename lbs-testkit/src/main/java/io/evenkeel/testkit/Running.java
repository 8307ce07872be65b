package io.evenkeel.testkit;

import com.github.dockerjava.api.DockerClient;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;

/** A server that we started: a process of this machine, or a container that shares its network. */
interface Running {
    /** Sends {@code STOP} or {@code CONT}. */
    void signal(String name);

    /** Ends it as {@code kill -9} does, and waits until it is gone. */
    void kill();

    boolean isAlive();

    /** Starts a command that writes its output to {@code log}. */
    static Running process(List<String> command, Path log) {
        Process process = start(new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile())));
        return new Running() {
            @Override
            public void signal(String name) {
                start(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()))
                        .onExit()
                        .join();
            }

            @Override
            public void kill() {
                process.destroyForcibly().onExit().join();
            }

            @Override
            public boolean isAlive() {
                return process.isAlive();
            }
        };
    }

    /**
     * Runs a command in an image, with each of {@code mounts} at its own path. Without Docker it skips the test, or
     * fails it under {@code CI=true}.
     */
    static Running container(String image, List<String> command, List<Path> mounts) {
        if (!DockerClientFactory.instance().isDockerAvailable()) {
            skip("neither is the server installed (see .ci/run) nor does Docker run, for " + image);
        }
        GenericContainer<?> container = new GenericContainer<>(image);
        container.withNetworkMode("host");
        mounts.forEach(path -> container.withFileSystemBind(path.toString(), path.toString(), BindMode.READ_WRITE));
        // As ourselves, so that we can delete what it writes.
        container.withCreateContainerCmdModifier(create -> create.withUser(Long.toString(new UnixSystem().getUid()))
                .withEntrypoint(command)
                .withCmd(List.of()));
        container.start();
        DockerClient docker = container.getDockerClient();
        return new Running() {
            @Override
            public void signal(String name) {
                if (name.equals("STOP")) {
                    docker.pauseContainerCmd(container.getContainerId()).exec();
                } else {
                    docker.unpauseContainerCmd(container.getContainerId()).exec();
                }
            }

            @Override
            public void kill() {
                container.stop();
            }

            @Override
            public boolean isAlive() {
                return container.isRunning();
            }
        };
    }

    /** Skips the test, or fails it under {@code CI=true}. */
    static void skip(String missing) {
        if ("true".equals(System.getenv("CI"))) {
            throw new AssertionError(missing);
        }
        System.err.println("SKIPPED: " + missing);
        Assumptions.abort(missing);
    }

    private static Process start(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
