package io.evenkeel.lab.takeover;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.testkit.StoreCluster;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(LabExtension.class)
@Timeout(240)
class FailedTakeoverIT {
    @Test
    void aSuccessorsServiceFilesAreStoredOnlyOnceItHasTakenOver(Lab lab, @TempDir Path folder) throws IOException {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Path files = Files.createDirectory(lab.newPath("services"));
        Files.writeString(files.resolve("cart.yaml"), "interval: 2s");
        String path = folder.resolve("s").toString();
        String[] flags = {"--store", etcd.address(), "--config", files.toString(), "--takeover", path};

        try (ServerSocketChannel predecessor =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path))) {
            Program successor = Server.launch(lab, "serve", flags).program();
            try (SocketChannel socket = predecessor.accept()) {
                refuseAtTheLastTurn(socket);
                assertThat(successor.awaitExit()).isEqualTo(1);
            }
        }

        Server running = Server.start(lab, "serve", "--store", etcd.address(), "--takeover", path, "--drain", "1s");
        assertThat(Http.body(Http.get(running.http(), "/v1/config"), 200)).doesNotContain("cart");

        Server next = Server.start(lab, "serve", flags);
        assertThat(running.program().awaitExit()).isZero();
        Lab.await("its file")
                .until(() -> Http.get(next.http(), "/v1/config/cart").statusCode() == 200);
    }

    /** The old process's side of the handshake, by hand. */
    private static void refuseAtTheLastTurn(SocketChannel socket) throws IOException {
        answer(
                socket,
                Takeover.SaysCase.HELLO,
                Takeover.newBuilder().setOffer(Takeover.Offer.newBuilder().setVersion(1)));
        answer(socket, Takeover.SaysCase.READY, Takeover.newBuilder().setReleased(true));
        answer(socket, Takeover.SaysCase.SERVING, Takeover.newBuilder().setRefusal("it took too long"));
    }

    private static void answer(SocketChannel socket, Takeover.SaysCase awaited, Takeover.Builder answer)
            throws IOException {
        DataInputStream in = new DataInputStream(Channels.newInputStream(socket));
        Takeover heard;
        do {
            heard = Takeover.parseFrom(in.readNBytes(in.readInt()));
        } while (heard.getSaysCase() != awaited);
        byte[] bytes = answer.build().toByteArray();
        DataOutputStream out = new DataOutputStream(Channels.newOutputStream(socket));
        out.writeInt(bytes.length);
        out.write(bytes);
    }
}
