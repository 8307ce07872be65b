package io.evenkeel.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The {@code etcd} on the PATH, or else the project's image.
 *
 * @param program another build to run in their place
 */
record Etcd(Optional<Path> program, Optional<Certificates> tls, List<String> flags) implements Product {
    private static final String IMAGE = "quay.io/coreos/etcd:v3.5.17";

    /** The build that {@code .ci/install-peers} pins. Without it the test is skipped, or fails under {@code CI=true}. */
    static Path latest() {
        Path cache = variable("XDG_CACHE_HOME")
                .orElse(variable("HOME")
                        .orElse(Path.of(System.getProperty("user.home")))
                        .resolve(".cache"));
        Path program = variable("EVENKEEL_TEST_PEERS")
                .orElse(cache.resolve("evenkeel/peers"))
                .resolve("bin/etcd-latest");
        if (!Files.isExecutable(program)) {
            Running.skip(program + " is missing; run .ci/install-peers");
        }
        return program;
    }

    private static Optional<Path> variable(String name) {
        return Optional.ofNullable(System.getenv(name))
                .filter(value -> !value.isEmpty())
                .map(Path::of);
    }

    @Override
    public String scheme() {
        return "etcd";
    }

    @Override
    public Running start(MemberSlot slot, List<MemberSlot> cluster) {
        String clients = (tls.isPresent() ? "https" : "http") + "://127.0.0.1:" + slot.client();
        List<String> command = new ArrayList<>(List.of(
                program.map(Path::toString).orElse("etcd"),
                "--name=m" + slot.id(),
                "--data-dir=" + slot.data(),
                "--listen-client-urls=" + clients,
                "--advertise-client-urls=" + clients,
                "--listen-metrics-urls=http://127.0.0.1:" + slot.status(),
                "--listen-peer-urls=" + peers(slot),
                "--initial-advertise-peer-urls=" + peers(slot),
                "--initial-cluster="
                        + cluster.stream()
                                .map(s -> "m" + s.id() + "=" + peers(s))
                                .collect(Collectors.joining(","))));
        tls.ifPresent(files -> command.addAll(List.of(
                "--cert-file=" + files.serverCertificate(),
                "--key-file=" + files.serverKey(),
                "--trusted-ca-file=" + files.ca(),
                "--client-cert-auth")));
        command.addAll(flags);
        boolean installed = Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "etcd")));
        return installed || program.isPresent()
                ? Running.process(command, slot.log())
                : Running.container(
                        IMAGE,
                        command,
                        Stream.concat(Stream.of(slot.folder()), tls.map(Certificates::folder).stream())
                                .toList());
    }

    static String peers(MemberSlot slot) {
        return "http://127.0.0.1:" + slot.peer();
    }

    @Override
    public boolean serves(MemberSlot slot) {
        return MemberSlot.ask(slot.status(), "GET /health HTTP/1.0\r\n\r\n").contains("\"health\":\"true\"");
    }

    @Override
    public boolean leads(MemberSlot slot) {
        return MemberSlot.ask(slot.status(), "GET /metrics HTTP/1.0\r\n\r\n").contains("\netcd_server_is_leader 1");
    }
}
