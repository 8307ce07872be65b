package io.evenkeel.lab.clients;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.evenkeel.lab.harness.Lab;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;

/** One end of an HTTP/1 connection, for a test that chooses every byte. Lines end in {@code \n} here, and CRLF on the wire. */
final class RawConnection implements Closeable {
    private final Socket socket;
    private final InputStream in;

    RawConnection(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
        in = new BufferedInputStream(socket.getInputStream());
    }

    void send(String text) throws IOException {
        socket.getOutputStream().write(text.replace("\n", "\r\n").getBytes(ISO_8859_1));
    }

    /** Up to the next empty line, which ends headers and trailers. */
    String readBlock() throws IOException {
        StringBuilder block = new StringBuilder();
        while (block.indexOf("\r\n\r\n", block.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException("closed after: " + block);
            }
            block.append((char) next);
        }
        return block.toString().replace("\r\n", "\n");
    }

    String read(int length) throws IOException {
        return new String(in.readNBytes(length), ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
