package io.evenkeel.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** A TCP link to a port of this machine that can be cut. As with a real cut, bytes stop and nobody is told. */
public final class Relay implements Closeable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final IntSupplier target;
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

    // Guarded by this.
    private boolean requestsPass = true;
    private boolean repliesPass = true;
    private @Nullable String trigger;

    public Relay(int target) {
        this(() -> target);
    }

    /** Asks for a port at each connection, as a load balancer would choose one. */
    public Relay(IntSupplier target) {
        this.target = target;
        try {
            listener = new ServerSocket(0, 128, LOOPBACK);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        daemon(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    public synchronized void cut() {
        requestsPass = false;
        repliesPass = false;
    }

    /** Lets the server act on the first request that contains this ASCII text, but holds up its answer. */
    public synchronized void cutRepliesAfter(String text) {
        trigger = text;
    }

    /** Lets bytes pass again, first those that were held up. */
    public synchronized void mend() {
        requestsPass = true;
        repliesPass = true;
        notifyAll();
    }

    /** Closes the connections that exist, and loses what they held up. */
    public void dropConnections() {
        sockets.forEach(this::drop);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        dropConnections();
        mend();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                connect(listener.accept());
            } catch (IOException e) {
                // We were closed, or the target is down and its client has been dropped.
            }
        }
    }

    private void connect(Socket client) throws IOException {
        Socket server;
        try {
            server = new Socket(LOOPBACK, target.getAsInt());
        } catch (IOException e) {
            client.close();
            throw e;
        }
        sockets.add(client);
        sockets.add(server);
        daemon(() -> pump(client, server, true));
        daemon(() -> pump(server, client, false));
    }

    private void pump(Socket from, Socket to, boolean requests) {
        byte[] buffer = new byte[16 << 10];
        try {
            to.setTcpNoDelay(true);
            while (true) {
                int count = from.getInputStream().read(buffer);
                awaitPassage(requests, buffer, count);
                if (count < 0) {
                    break;
                }
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException | InterruptedException e) {
            // Either end going away ends the link.
        }
        drop(from);
        drop(to);
    }

    private synchronized void awaitPassage(boolean requests, byte[] bytes, int count) throws InterruptedException {
        if (requests && trigger != null && count > 0 && new String(bytes, 0, count, ISO_8859_1).contains(trigger)) {
            trigger = null;
            repliesPass = false;
        }
        while (!(requests ? requestsPass : repliesPass)) {
            wait();
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void daemon(Runnable task) {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
