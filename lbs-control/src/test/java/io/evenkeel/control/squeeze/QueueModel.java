package io.evenkeel.control.squeeze;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;

/** A model server, request by request: a few workers, and a queue in order of arrival. Times are in seconds. */
final class QueueModel {
    private record Request(double arrival, double start, double end, boolean failed) {}

    /** One report's worth. {@code open} is at its last instant. */
    record Interval(int answered, int failed, double meanInflight, int open, int growth, double busy) {}

    final int workers;
    double work;
    /** A request that would wait for longer is refused. */
    double longestWait = 2;

    double failureRate;
    long failures;

    private final PriorityQueue<Double> freeAt = new PriorityQueue<>();
    private final List<Request> open = new ArrayList<>();
    private int wasOpen;

    QueueModel(int workers, double work) {
        this.workers = workers;
        this.work = work;
        freeAt.addAll(Collections.nCopies(workers, 0.0));
    }

    double capacity() {
        return workers / work;
    }

    /** {@code size} has a mean of 1. */
    void take(double now, double size, Random random) {
        double start = Math.max(now, freeAt.element());
        if (start - now > longestWait || random.nextDouble() < failureRate) {
            failures++;
            open.add(new Request(now, now, now, true));
        } else {
            freeAt.remove();
            freeAt.add(start + size * work);
            open.add(new Request(now, start, start + size * work, false));
        }
    }

    void pauseUntil(double time) {
        List<Double> later = freeAt.stream().map(at -> Math.max(at, time)).toList();
        freeAt.clear();
        freeAt.addAll(later);
    }

    Interval close(double from, double to) {
        int answered = 0;
        int failed = 0;
        double inflight = 0;
        double working = 0;
        for (Request request : open) {
            inflight += Math.min(to, request.end) - Math.max(from, request.arrival);
            working += Math.max(0, Math.min(to, request.end) - Math.max(from, request.start));
            answered += request.end <= to && !request.failed ? 1 : 0;
            failed += request.failed ? 1 : 0;
        }
        open.removeIf(request -> request.end <= to);
        int growth = open.size() - wasOpen;
        wasOpen = open.size();
        return new Interval(answered, failed, inflight / (to - from), wasOpen, growth, working / workers / (to - from));
    }
}
