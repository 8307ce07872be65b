package io.evenkeel.lab.kubernetes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Speaks SOCKS 5, or HTTP's CONNECT for the user {@code me:pw}, and leads to one port on loopback whatever is asked for. */
final class TunnelProxy implements Closeable {
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    TunnelProxy(int target) throws IOException {
        var unused = threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                var unusedTunnel = threads.submit(() -> tunnel(client, target));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }

    private long tunnel(Socket client, int target) throws IOException {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
            InputStream in = client.getInputStream();
            OutputStream out = client.getOutputStream();
            if (in.read() == 5) {
                in.skipNBytes(in.read());
                out.write(new byte[] {5, 0});
                in.skipNBytes(3);
                in.skipNBytes((in.read() == 1 ? 4 : in.read()) + 2L);
                out.write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
            } else {
                StringBuilder head = new StringBuilder();
                while (head.indexOf("\r\n\r\n") < 0) {
                    head.append((char) in.readNBytes(1)[0]);
                }
                String status = head.indexOf("Basic bWU6cHc=") < 0 ? "407 Who" : "200 OK";
                out.write(("HTTP/1.1 " + status + "\r\n\r\n").getBytes(US_ASCII));
            }
            var unused = threads.submit(() -> server.getInputStream().transferTo(out));
            return in.transferTo(server.getOutputStream());
        }
    }
}
