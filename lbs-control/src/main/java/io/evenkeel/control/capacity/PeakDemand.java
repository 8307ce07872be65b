package io.evenkeel.control.capacity;

import io.evenkeel.control.checkpoint.LearnedCapacity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** A demand's present level, and its peak over a window of time. Times are monotonic nanoseconds. */
final class PeakDemand {
    /** The level is the median of this many rounds, so that one wild report sets no peak. */
    private static final int ROUNDS = 5;

    /** A peak may outlast its window by one part in this many, which bounds the peaks that are kept. */
    private static final int PARTS = 12;

    /** In these first rounds, demand may only seem to grow because endpoints are still making themselves known. */
    private static final int FIRST_ROUNDS = 12;

    private record Peak(long at, double value) {}

    private final double[] recent = new double[ROUNDS];

    /** Each is later and lower than the one before. */
    private final List<Peak> peaks = new ArrayList<>();

    private long rounds;
    private double level = Double.NaN;
    private double least = Double.POSITIVE_INFINITY;
    private double most;
    private long since;

    /** NaN stands for a round in which it is not known. */
    void add(double value, Duration window, long now) {
        long part = window.toNanos() / PARTS;
        peaks.removeIf(peak -> now - peak.at > window.toNanos() + part);
        if (Double.isNaN(value)) {
            rounds = 0;
            level = Double.NaN;
            return;
        }
        recent[(int) (rounds++ % ROUNDS)] = value;
        double[] sorted = Arrays.copyOf(recent, (int) Math.min(rounds, ROUNDS));
        Arrays.sort(sorted);
        level = sorted[(sorted.length - 1) / 2];
        if (rounds > ROUNDS / 2) {
            since = most == 0 && peaks.isEmpty() ? now : since;
            most = Math.max(most, level);
            least = rounds > FIRST_ROUNDS ? Math.min(least, level) : least;
            push(new Peak(now, level), part);
        }
    }

    /** NaN if it is not known. */
    double level() {
        return level;
    }

    /** NaN while the level is. */
    double peak() {
        return peaks.isEmpty() ? level : Math.max(level, peaks.get(0).value);
    }

    boolean hasVaried(double factor) {
        return most > 0 && most >= factor * least;
    }

    /** Whether the other's peak came before this one was watched. */
    boolean missedPeakOf(PeakDemand other) {
        return !other.peaks.isEmpty() && (peaks.isEmpty() || other.peaks.get(0).at - since < 0);
    }

    /** Keeps the peaks, but counts the time so far as not watched, since they may be of only a part of the demand. */
    void doubtUntil(long now) {
        since = now;
    }

    Duration watched(long now) {
        return peaks.isEmpty() ? Duration.ZERO : Duration.ofNanos(now - since);
    }

    /** For a part that has just been split off the whole: takes as much of its peaks as it has of its level. */
    void inherit(PeakDemand whole, double part) {
        if (part > 0 && Double.isFinite(part)) {
            merge(
                    whole.peaks.stream()
                            .map(peak -> new Peak(peak.at, part * peak.value))
                            .toList(),
                    whole.since);
        }
    }

    LearnedCapacity.Peak snapshot(long now) {
        LearnedCapacity.Peak.Builder state =
                LearnedCapacity.Peak.newBuilder().setWatched(watched(now).toMillis());
        peaks.forEach(peak ->
                state.addAges(Duration.ofNanos(now - peak.at).toMillis()).addValues(peak.value));
        return state.build();
    }

    /** Adds the peaks of a snapshot that was taken at this time. */
    void restore(LearnedCapacity.Peak state, long takenAt) {
        List<Peak> saved = new ArrayList<>();
        for (int i = 0; i < Math.min(state.getAgesCount(), state.getValuesCount()); i++) {
            saved.add(new Peak(takenAt - state.getAges(i) * 1_000_000, state.getValues(i)));
        }
        merge(saved, takenAt - state.getWatched() * 1_000_000);
    }

    private void merge(List<Peak> others, long theirSince) {
        if (!others.isEmpty()) {
            since = peaks.isEmpty() || theirSince - since < 0 ? theirSince : since;
            List<Peak> all = new ArrayList<>(others);
            all.addAll(peaks);
            all.sort(Comparator.comparingLong(peak -> peak.at - since));
            peaks.clear();
            all.forEach(peak -> push(peak, 0));
        }
    }

    private void push(Peak next, long part) {
        while (!peaks.isEmpty() && peaks.get(peaks.size() - 1).value <= next.value) {
            peaks.remove(peaks.size() - 1);
        }
        if (peaks.isEmpty() || next.at - peaks.get(peaks.size() - 1).at >= part) {
            peaks.add(next);
        }
    }
}
