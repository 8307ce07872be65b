package io.evenkeel.lab.harness;

import com.google.common.base.Ascii;
import io.evenkeel.api.HostPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The real proxies that take their weights from DNS. */
public enum DnsProxy {
    HAPROXY,
    NGINX;

    /** Runs what {@code evenkeel bootstrap} prints for these services, and returns where it takes requests. */
    public HostPort start(Lab lab, HostPort dns, String... services) {
        return start(lab, dns, UnaryOperator.identity(), services);
    }

    /** The same, after a reader's edit. */
    public HostPort start(Lab lab, HostPort dns, UnaryOperator<String> edit, String... services) {
        HostPort listen = Ports.free();
        List<String> flags = List.of("--dns=" + dns, "--listen=" + listen, "--services=" + String.join(",", services));
        run(lab, edit.apply(Product.bootstrap(lab, toString(), flags)), listen);
        return listen;
    }

    /** Runs any configuration, and waits until it listens. */
    public void run(Lab lab, String configuration, HostPort listen) {
        Path file = lab.newFile(this + ".conf", configuration);
        Program program = lab.start(toString(), Map.of(), command(lab, file.toString()));
        // Killing NGINX would leave its workers.
        lab.own(() -> {
            if (program.process().isAlive()) {
                program.stop();
            }
        });
        Lab.await(this + " to listen")
                .ignoreExceptionsInstanceOf(IOException.class)
                .untilAsserted(() -> {
                    program.requireAlive();
                    new Socket(listen.host(), listen.port()).close();
                });
    }

    private List<String> command(Lab lab, String file) {
        if (this == HAPROXY) {
            return List.of(Peer.HAPROXY.program(), "-f", file);
        }
        try {
            String prefix = Files.createDirectory(lab.newPath("nginx")).toString();
            return List.of(Peer.NGINX.program(), "-p", prefix, "-c", file, "-e", "stderr", "-g", "daemon off;");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}
