package io.evenkeel.sources.kubelet;

import io.evenkeel.sources.kubernetes.access.ReadFailure;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one place every few ticks, one read at a time, and ever more rarely while that fails. */
final class RepeatedRead<T> {
    /** Two minutes, at the usual tick. */
    static final int MAX_PAUSE = 24;

    /** A read that has waited for this many, perhaps behind others, is as good as failed. */
    static final int OVERDUE = 3;

    interface Read<T> {
        T read() throws IOException;
    }

    /**
     * What the reads of one kind share.
     *
     * @param period in ticks
     * @param onEnd is told whether a read succeeded
     */
    record Schedule(int period, Executor reads, Executor thread, Consumer<Boolean> onEnd) {}

    private final String subject;
    private final Read<T> read;
    private final Schedule schedule;
    private @Nullable ReadFailure failure;
    private boolean reading;
    private int pause;
    private int ticks;

    RepeatedRead(String subject, Read<T> read, Schedule schedule) {
        this.subject = subject;
        this.read = read;
        this.schedule = schedule;
    }

    /** Starts a read if one is due. */
    void tick(Consumer<T> onResult) {
        if (++ticks < pause || reading) {
            return;
        }
        reading = true;
        ticks = 0;
        schedule.reads().execute(() -> {
            try {
                T result = read.read();
                schedule.thread().execute(() -> {
                    end(null);
                    onResult.accept(result);
                });
            } catch (IOException | RuntimeException e) {
                schedule.thread().execute(() -> end(ReadFailure.of(subject, e, "check that it is well")));
            }
        });
    }

    /** Empty until the first read has ended. */
    Optional<ReadFailure> failure() {
        return failure == null && reading && ticks >= OVERDUE
                ? Optional.of(new ReadFailure(subject + " gives no answer", "check that workers can reach it"))
                : Optional.ofNullable(failure);
    }

    private void end(@Nullable ReadFailure why) {
        reading = false;
        pause = why == null || failure == null ? schedule.period() : Math.min(2 * pause, MAX_PAUSE);
        failure = why;
        schedule.onEnd().accept(why == null);
    }
}
