package io.evenkeel.lab.takeover;

import io.evenkeel.proto.v1.Takeover;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The new process's side of the handshake, by hand, so that it can stop at any turn. */
final class FailingSuccessor implements AutoCloseable {
    private final SocketChannel socket;
    private final DataInputStream in;
    private final DataOutputStream out;

    FailingSuccessor(Path path) throws IOException {
        socket = SocketChannel.open(UnixDomainSocketAddress.of(path));
        in = new DataInputStream(Channels.newInputStream(socket));
        out = new DataOutputStream(Channels.newOutputStream(socket));
    }

    Takeover hello(int version, String role) throws IOException {
        say(Takeover.newBuilder()
                .setHello(Takeover.Hello.newBuilder().addVersions(version).setRole(role)));
        return hear();
    }

    /** Returns the names of the services, whose loops the old process has then stopped. */
    List<String> takeServices(Takeover.Offer offer) throws IOException {
        say(Takeover.newBuilder().setSendSockets(true));
        // Each descriptor rides on one byte, and the kernel closes it when that is read in the ordinary way.
        in.readFully(new byte[offer.getSocketsCount()]);
        say(Takeover.newBuilder().setReady(true));
        List<String> services = new ArrayList<>();
        for (Takeover next = hear(); next.hasService(); next = hear()) {
            services.add(next.getService().getName());
        }
        return services;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void say(Takeover.Builder message) throws IOException {
        byte[] bytes = message.build().toByteArray();
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private Takeover hear() throws IOException {
        return Takeover.parseFrom(in.readNBytes(in.readInt()));
    }
}
