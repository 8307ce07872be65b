package io.evenkeel.sources.prometheus;

import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A series as of one scrape. Time is the page's where it stamps its samples, since such a page may serve one measurement to
 * many scrapes.
 *
 * @param seenAt when this measurement was first read, in monotonic nanoseconds
 * @param rate its rise per second between its last two measurements; null until there have been two
 * @param repeated whether the scrape before had the same measurement
 */
record SeriesState(
        double value,
        OptionalLong stamp,
        long seenAt,
        @Nullable Double rate,
        boolean repeated) {
    /** How far back Prometheus looks for a series' last sample. */
    static final Duration LOOKBACK = Duration.ofMinutes(5);

    /** A series that is new, or back after a gap, may have been counting unseen for any length of time. */
    static SeriesState first(PageSample sample, long now) {
        return new SeriesState(sample.value(), sample.stamp(), now, null, false);
    }

    SeriesState next(PageSample sample, long now) {
        boolean stamped = stamp.isPresent() && sample.stamp().isPresent();
        double seconds =
                stamped ? ((double) sample.stamp().getAsLong() - stamp.getAsLong()) / 1e3 : (now - seenAt) / 1e9;
        if (seconds == 0) {
            return new SeriesState(value, stamp, seenAt, rate, true);
        }
        if (seconds < 0) {
            return first(sample, now);
        }
        // A counter that fell has restarted, and counted up from zero.
        double rise = sample.value() < value ? sample.value() : sample.value() - value;
        return new SeriesState(sample.value(), sample.stamp(), now, rise / seconds, false);
    }

    boolean isStale(long now) {
        return now - seenAt > LOOKBACK.toNanos();
    }
}
