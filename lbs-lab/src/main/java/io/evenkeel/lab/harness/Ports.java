package io.evenkeel.lab.harness;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Ports that stay free until they are used, and while their server is down. They lie below the range from which the
 * kernel picks, and each is claimed from other labs on the machine by locking its byte of a shared file until this JVM
 * ends.
 */
public final class Ports {
    private static final InetAddress LOOPBACK = InetAddresses.forString("127.0.0.1");
    private static final int FIRST = 20_000;
    private static final int LAST = 32_767;
    private static final FileChannel CLAIMS = openClaims();

    private static int next = FIRST;

    private Ports() {}

    public static synchronized HostPort free() {
        try {
            while (next <= LAST) {
                int port = next++;
                if (CLAIMS.tryLock(port, 1, false) != null && canBind(port)) {
                    return new HostPort(LOOPBACK.getHostAddress(), port);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        throw new IllegalStateException("every port from " + FIRST + " to " + LAST + " is taken");
    }

    private static boolean canBind(int port) throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(LOOPBACK, port));
            return true;
        } catch (BindException e) {
            return false;
        }
    }

    private static FileChannel openClaims() {
        Path file = Path.of(System.getProperty("java.io.tmpdir"), "evenkeel-ports-" + System.getProperty("user.name"));
        try {
            return FileChannel.open(file, CREATE, WRITE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
