package io.evenkeel.lab.harness;

import com.google.common.base.Ascii;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The programs that {@code .ci/install-peers} puts in its folder. */
public enum Peer {
    ARMERIA,
    CHROMEDRIVER,
    CHROMIUM,
    DIG,
    DOCKER_COMPOSE,
    ENVOY,
    EVENKEEL_RELEASED,
    GRPC_GO,
    GRPC_NODE,
    GRPC_PYTHON,
    HAPROXY,
    HELM,
    JAVA_25,
    KUBE_APISERVER,
    KUBE_CONTROLLER_MANAGER,
    KUBECTL,
    NGINX,
    PROMETHEUS,
    PROMTOOL,
    QUIC_GO,
    REDIS_SERVER,
    SYSTEMD_ANALYZE;

    public static final class NotInstalledException extends RuntimeException {
        private NotInstalledException(Path program) {
            super(program + " is missing; run .ci/install-peers");
        }
    }

    /** The path to run. If nothing is there, what this throws skips a test, or fails it under {@code CI=true}. */
    public String program() {
        Path program = folder().resolve("bin").resolve(toString());
        if (!Files.isExecutable(program)) {
            throw new NotInstalledException(program);
        }
        return program.toAbsolutePath().toString();
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name()).replace('_', '-');
    }

    private static Path folder() {
        Path home = variable("HOME").orElseGet(() -> Path.of(System.getProperty("user.home")));
        Path cache = variable("XDG_CACHE_HOME").orElse(home.resolve(".cache"));
        return variable("EVENKEEL_TEST_PEERS").orElse(cache.resolve("evenkeel/peers"));
    }

    private static Optional<Path> variable(String name) {
        return Optional.ofNullable(System.getenv(name))
                .filter(value -> !value.isEmpty())
                .map(Path::of);
    }
}
