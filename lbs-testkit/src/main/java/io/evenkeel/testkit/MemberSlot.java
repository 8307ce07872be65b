package io.evenkeel.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The place of one member of a cluster, which it keeps when it is restarted.
 *
 * @param id from 1
 * @param status a port without TLS, on which to ask how the member is
 */
record MemberSlot(int id, Path folder, int client, int status, int peer, int election) {
    // Below the ports that the kernel and the lab hand out, so that none is taken while its member is down.
    private static final int FIRST_PORT = 10_100;
    private static final int PORTS = 7_800;
    private static final AtomicInteger NEXT =
            new AtomicInteger((int) (ProcessHandle.current().pid() * 397 % PORTS));

    MemberSlot(int id, Path folder) {
        this(id, folder, freePort(), freePort(), freePort(), freePort());
    }

    Path data() {
        return folder.resolve("data");
    }

    Path log() {
        return folder.resolve("log");
    }

    private static int freePort() {
        for (int tries = 0; tries < PORTS; tries++) {
            int port = FIRST_PORT + NEXT.getAndIncrement() % PORTS;
            if (isFree(port)) {
                return port;
            }
        }
        throw new IllegalStateException("no port is free");
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Sends text to a port, and returns all of the answer; empty if there is none. */
    static String ask(int port, String request) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(2_000);
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }
}
