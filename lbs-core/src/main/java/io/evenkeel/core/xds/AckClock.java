package io.evenkeel.core.xds;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/**
 * Times one stream from a table's arrival at this worker to the client's acknowledgement. When several changes go out
 * together, the oldest counts. Guarded by its stream's lock.
 */
final class AckClock {
    private final io.micrometer.core.instrument.Timer times;
    private OptionalLong unsent = OptionalLong.empty();
    private OptionalLong unanswered = OptionalLong.empty();

    AckClock(io.micrometer.core.instrument.Timer times) {
        this.times = times;
    }

    static io.micrometer.core.instrument.Timer register(MeterRegistry meters) {
        return io.micrometer.core.instrument.Timer.builder("evenkeel.xds.ack.time")
                .serviceLevelObjectives(LongStream.of(5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(meters);
    }

    /** {@code at} is from {@link System#nanoTime}. */
    void changed(long at) {
        unsent = OptionalLong.of(unsent.orElse(at));
    }

    /** The changes so far have gone out, or made no difference to this client. */
    void flushed(boolean sent) {
        unanswered = sent ? unsent : OptionalLong.empty();
        unsent = OptionalLong.empty();
    }

    void answered(boolean accepted) {
        if (accepted) {
            unanswered.ifPresent(at -> times.record(System.nanoTime() - at, TimeUnit.NANOSECONDS));
        }
        unanswered = OptionalLong.empty();
    }
}
