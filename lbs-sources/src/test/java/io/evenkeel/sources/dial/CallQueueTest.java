package io.evenkeel.sources.dial;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallQueueTest {
    @Test
    void callsWaitForATurnOfTheIoThreadAndNotForEarlierCallsToEnd() {
        Queue<Runnable> io = new ArrayDeque<>();
        AtomicInteger started = new AtomicInteger();
        CallQueue queue = new CallQueue(io::add, Runnable::run);

        IntStream.range(0, 20).forEach(call -> queue.add(started::incrementAndGet));
        assertThat(started).hasValue(1);
        io.remove().run();
        assertThat(started).hasValue(1 + CallQueue.EACH_TURN);

        io.remove().run();
        io.remove().run();
        queue.add(started::incrementAndGet);
        assertThat(started).hasValue(21);
    }
}
