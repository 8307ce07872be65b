package io.evenkeel.lab.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;

/** Enough of a Redis client for commands that answer with one line. */
final class RedisConnection implements Closeable {
    private final Socket socket;
    private final BufferedReader replies;

    RedisConnection(HostPort server) {
        try {
            socket = new Socket(server.host(), server.port());
            socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
            replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a Lua script that returns a number, and has no double quote. */
    long eval(String script) {
        try {
            socket.getOutputStream().write(("EVAL \"" + script + "\" 0\r\n").getBytes(US_ASCII));
            String reply = replies.readLine();
            if (reply == null || !reply.startsWith(":")) {
                throw new EOFException("expected a number, got " + reply);
            }
            return Long.parseLong(reply.substring(1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A number from {@code INFO}, such as {@code tcp_port}. */
    long info(String section, String field) {
        return eval("return tonumber(redis.call('info', '%s'):match('%s:(%%d+)'))".formatted(section, field));
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
