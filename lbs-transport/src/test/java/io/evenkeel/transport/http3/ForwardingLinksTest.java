package io.evenkeel.transport.http3;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.transport.listen.Sockets;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.EpollDatagramChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ForwardingLinksTest {
    @TempDir
    private Path folder;

    private final Sockets sockets = new Sockets(Map.of());
    private final EventLoop loop = sockets.loops("http3", 1).next();

    @AfterEach
    void close() {
        sockets.close();
    }

    @Test
    void onlyTheProcessThatStaysHearsThatALinkHasEnded() throws InterruptedException {
        Semaphore toLeaving = new Semaphore(0);
        Semaphore toStaying = new Semaphore(0);
        ForwardingLinks leaving = open(1, toLeaving);
        try (ForwardingLinks staying = open(2, toStaying)) {
            assertThat(toLeaving.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
            assertThat(toStaying.tryAcquire(1, TimeUnit.MINUTES)).isTrue();

            leaving.close();

            assertThat(toStaying.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
            assertThat(loop.submit(toLeaving::availablePermits).sync().getNow()).isZero();
        }
    }

    private ForwardingLinks open(int process, Semaphore changes) {
        EpollDatagramChannel socket = new EpollDatagramChannel();
        var unused = loop.register(socket).syncUninterruptibly();
        socket.pipeline().addLast(new PacketRouter(process, (other, packet) -> false, new SimpleMeterRegistry()));
        ForwardingLinks links = new ForwardingLinks(socket, loop, "--http3", process, changes::release);
        links.open(folder.resolve("s"));
        return links;
    }
}
