package io.evenkeel.control.statistics;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.DoubleSummaryStatistics;

/**
 * The recent values of a setting. A measurement of its effect is a mean over some time, so all that is sure is that the
 * setting lay within its range over that time. Times are monotonic nanoseconds.
 */
public final class Timeline {
    private static final int KEPT = 64;

    private record Change(long at, double value) {}

    /** Newest first. The oldest is taken to have stood for ever. */
    private final Deque<Change> changes = new ArrayDeque<>();

    public Timeline(double value) {
        changes.add(new Change(0, value));
    }

    public void set(double value, long now) {
        if (value != value()) {
            changes.addFirst(new Change(now, value));
        }
        if (changes.size() > KEPT) {
            changes.removeLast();
        }
    }

    public double value() {
        return changes.getFirst().value;
    }

    /** Of the values that have stood since then. */
    public DoubleSummaryStatistics since(long time) {
        DoubleSummaryStatistics range = new DoubleSummaryStatistics();
        for (Change change : changes) {
            range.accept(change.value);
            if (change.at - time <= 0) {
                break;
            }
        }
        return range;
    }
}
