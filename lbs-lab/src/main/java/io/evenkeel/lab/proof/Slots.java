package io.evenkeel.lab.proof;

import java.util.Arrays;
import java.util.OptionalLong;

/**
 * A machine that works on a few requests at once, and queues the rest in order. It keeps a timetable, so a timer that
 * fires late delays one answer and takes no capacity away. Times are in nanoseconds. The monitor guards all state.
 */
final class Slots {
    static final int COUNT = 4;

    /** A request that would wait longer is refused, which bounds the queue of a contender that has lost. */
    static final long LONGEST_WAIT = 2_000_000_000;

    private final double speed;
    private final long[] freeAt = new long[COUNT];
    private long booked;
    private long requests;

    Slots(double speed, long now) {
        this.speed = speed;
        Arrays.fill(freeAt, now);
    }

    /** When a request will be done, unless it is refused. {@code work} is its duration at speed 1. */
    synchronized OptionalLong book(long work, long now) {
        requests++;
        Arrays.sort(freeAt);
        long start = Math.max(now, freeAt[0]);
        if (start - now > LONGEST_WAIT) {
            return OptionalLong.empty();
        }
        long duration = Math.round(work / speed);
        booked += duration;
        freeAt[0] = start + duration;
        return OptionalLong.of(freeAt[0]);
    }

    /** Those that were refused too. */
    synchronized long requests() {
        return requests;
    }

    /** For how long the mean slot has been busy so far. */
    synchronized double busy(long now) {
        long ahead = Arrays.stream(freeAt).map(at -> Math.max(0, at - now)).sum();
        return (double) (booked - ahead) / COUNT;
    }
}
