package io.evenkeel.lab.performance.load;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Any number of {@link Subscriber}s to one server, all on one thread. A stream that the server ends fails the swarm. */
public final class Swarm implements Closeable {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final InetSocketAddress server;
    private final Selector selector;
    private final Queue<Task> tasks = new ConcurrentLinkedQueue<>();
    private final Thread thread = new Thread(this::run, "swarm");
    private final ByteBuffer in = ByteBuffer.allocateDirect(1 << 20);
    private final ByteBuffer out = ByteBuffer.allocateDirect(1 << 20);
    /** Oldest first. */
    private final Deque<Link> links = new ArrayDeque<>();

    private volatile boolean closed;
    private volatile @Nullable Exception failure;

    private interface Task {
        void run() throws IOException;
    }

    public Swarm(HostPort server) throws IOException {
        this.server = new InetSocketAddress(server.host(), server.port());
        selector = Selector.open();
        thread.setDaemon(true);
        thread.start();
    }

    /** Dials all the connections at once. */
    public void connect(List<Subscriber> subscribers, int perConnection) {
        submit(() -> {
            for (List<Subscriber> together : Lists.partition(subscribers, perConnection)) {
                links.add(new Link(new Connection(together)));
            }
        });
    }

    /** Resets the oldest connections. */
    public void drop(int connections) {
        submit(() -> {
            for (int i = 0; i < connections && !links.isEmpty(); i++) {
                links.remove().socket.close();
            }
        });
    }

    public void requireHealthy() {
        if (failure != null) {
            throw new IllegalStateException("the clients of " + server + " failed", failure);
        }
    }

    @Override
    public void close() throws IOException {
        drop(Integer.MAX_VALUE);
        submit(() -> closed = true);
        Uninterruptibles.joinUninterruptibly(thread);
        selector.close();
    }

    private void submit(Task task) {
        tasks.add(task);
        selector.wakeup();
    }

    private void run() {
        try {
            while (!closed) {
                selector.select(key -> ((Link) key.attachment()).ready());
                for (Task task; (task = tasks.poll()) != null; ) {
                    task.run();
                }
            }
        } catch (IOException | RuntimeException e) {
            failure = e;
        }
    }

    /** A connection's socket, and the bytes that did not make a whole frame or did not fit. */
    private final class Link {
        final Connection connection;
        final SocketChannel socket = SocketChannel.open();
        final SelectionKey key;
        ByteBuffer unread = NOTHING;
        ByteBuffer unwritten = NOTHING;

        Link(Connection connection) throws IOException {
            this.connection = connection;
            socket.configureBlocking(false);
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            // Leaves no port waiting, of which repeated runs would run out.
            socket.setOption(StandardSocketOptions.SO_LINGER, 0);
            key = socket.register(selector, SelectionKey.OP_CONNECT, this);
            if (socket.connect(server)) {
                connection.open(out.clear());
                write();
            }
        }

        void ready() {
            try {
                out.clear().put(unwritten);
                if (key.isConnectable()) {
                    if (!socket.finishConnect()) {
                        return;
                    }
                    connection.open(out);
                } else if (key.isReadable()) {
                    if (socket.read(in.clear().put(unread)) < 0) {
                        throw new EOFException("the server closed a connection");
                    }
                    connection.read(in.flip(), out);
                    unread = rest(in);
                }
                write();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void write() throws IOException {
            if (out.flip().hasRemaining()) {
                socket.write(out);
            }
            unwritten = rest(out);
            key.interestOps(SelectionKey.OP_READ | (unwritten.hasRemaining() ? SelectionKey.OP_WRITE : 0));
        }

        private static ByteBuffer rest(ByteBuffer shared) {
            return shared.hasRemaining()
                    ? ByteBuffer.allocate(shared.remaining()).put(shared).flip()
                    : NOTHING;
        }
    }
}
