package io.evenkeel.db;

import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WatchProgressTest extends OnEveryStore {
    @Test
    void awaitingAWatchLastsUntilItsListenerHasDealtWithEveryEarlierWrite() throws Exception {
        Set<String> seen = ConcurrentHashMap.newKeySet();
        Semaphore batches = new Semaphore(1);
        texts.watch(changes -> {
            batches.acquireUninterruptibly();
            seen.addAll(changes.names());
        });
        texts.awaitWatch();
        assertThat(texts.wasEverWritten()).isFalse();
        textsOfAnotherProcess().put("a", "1", Condition.NONE);
        FutureTask<Set<String>> afterwards = new FutureTask<>(() -> {
            texts.awaitWatch();
            return Set.copyOf(seen);
        });
        Thread waiter = new Thread(afterwards);
        waiter.start();
        eventually().until(() -> afterwards.isDone() || isWaitingForTheListener(waiter));

        batches.release(100);

        assertThat(afterwards.get()).containsExactly("a");
        assertThat(texts.wasEverWritten()).isTrue();
    }

    private static boolean isWaitingForTheListener(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("timedWait"));
    }
}
