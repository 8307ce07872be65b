package io.evenkeel.core.xds;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Times one stream from a table's arrival at this worker to the client's acknowledgement. When several changes go out
 * together, the oldest counts. Guarded by its stream's lock.
 */
final class AckTimer {
    /** A thread with more streams times a random share of the answers: all threads count in one histogram, and contend for it. */
    private static final int SAMPLE = 250;

    private final Timer times;
    // Not optionals: storing a new object in each of ten thousand old ones is dear to the collector.
    private boolean unsent;
    private long unsentSince;
    private boolean unanswered;
    private long unansweredSince;

    AckTimer(Timer times) {
        this.times = times;
    }

    static Timer register(MeterRegistry meters) {
        return Timer.builder("evenkeel.xds.ack.time")
                .serviceLevelObjectives(LongStream.of(5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(meters);
    }

    /** {@code at} is from {@link System#nanoTime}. */
    void changed(long at) {
        unsentSince = unsent ? unsentSince : at;
        unsent = true;
    }

    /** The changes so far have gone out, or made no difference to this client. */
    void flushed(boolean sent) {
        unanswered = sent && unsent;
        unansweredSince = unsentSince;
        unsent = false;
    }

    /** @param streams how many its thread serves */
    void answered(boolean accepted, int streams) {
        if (accepted && unanswered && ThreadLocalRandom.current().nextInt(Math.max(streams, SAMPLE)) < SAMPLE) {
            times.record(System.nanoTime() - unansweredSince, TimeUnit.NANOSECONDS);
        }
        unanswered = false;
    }
}
