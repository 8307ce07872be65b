package io.evenkeel.sources.dial;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class CallQueueTest {
    @Test
    void eachCallWaitsForATurnOfTheIoThreadAndNotForTheCallBeforeItToEnd() {
        Queue<Runnable> io = new ArrayDeque<>();
        List<String> started = new ArrayList<>();
        CallQueue queue = new CallQueue(io::add, Runnable::run);

        List.of("a", "b", "c").forEach(call -> queue.add(() -> started.add(call)));
        assertThat(started).containsExactly("a");
        io.remove().run();
        assertThat(started).containsExactly("a", "b");

        io.remove().run();
        io.remove().run();
        queue.add(() -> started.add("d"));
        assertThat(started).containsExactly("a", "b", "c", "d");
    }
}
