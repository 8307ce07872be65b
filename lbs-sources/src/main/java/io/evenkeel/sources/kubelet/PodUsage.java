package io.evenkeel.sources.kubelet;

import io.evenkeel.sources.kubelet.CpuReader.CpuRate;
import io.evenkeel.sources.kubelet.CpuReader.CpuTime;
import java.time.Duration;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Turns one pod's samples into the cores that it uses. A sample is served to many reads, and counts only for the first. */
final class PodUsage {
    /** A mean over more than this is mostly of weights that are long gone. */
    static final Duration LONGEST_SPAN = Duration.ofMinutes(2);

    private @Nullable CpuTime last;

    /** The end of the last span that counted. The metrics API has the kubelet's times, cut to seconds. */
    private long usedUntil = Long.MIN_VALUE;

    OptionalDouble take(CpuTime next) {
        CpuTime before = last;
        if (before != null && next.at() == before.at()) {
            return OptionalDouble.empty();
        }
        last = next;
        long span = before == null ? 0 : next.at() - before.at();
        if (span < 0) {
            // The node's clock was set back.
            usedUntil = Long.MIN_VALUE;
        }
        // A counter that fell began again at some unknown time.
        if (before == null || span < 0 || span > LONGEST_SPAN.toMillis() || next.seconds() < before.seconds()) {
            return OptionalDouble.empty();
        }
        return take(new CpuRate((next.seconds() - before.seconds()) / (span / 1e3), next.at()));
    }

    OptionalDouble take(CpuRate rate) {
        boolean clockWasSet = rate.at() + LONGEST_SPAN.toMillis() < usedUntil;
        if ((rate.at() <= usedUntil && !clockWasSet) || !(rate.cores() >= 0)) {
            return OptionalDouble.empty();
        }
        usedUntil = rate.at();
        return OptionalDouble.of(rate.cores());
    }
}
