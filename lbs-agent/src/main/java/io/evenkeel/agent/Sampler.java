package io.evenkeel.agent;

import io.evenkeel.api.Load;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.client.report.RecurringWarning;
import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Averages a source's samples between reports: one look at a gauge says little about an interval. Sampling has a thread
 * of its own, so a source that hangs costs its figures and nothing else. The monitor guards what has been gathered.
 */
final class Sampler {
    private final FigureSource source;
    private final RecurringWarning trouble;
    private final Map<Figure, DoubleSummaryStatistics> gathered = new EnumMap<>(Figure.class);
    private @Nullable String failure;
    private int successesInARow;
    private long failures;

    Sampler(EndpointIdentity identity, FigureSource source) {
        this.source = source;
        this.trouble = new RecurringWarning(identity, source + " gives its figures again");
    }

    void sample() {
        try {
            add(source.sample());
        } catch (IOException | RuntimeException e) {
            failed(Objects.requireNonNullElse(e.getMessage(), e.toString()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** The means since the last call. A figure with no usable sample is left out, and never repeated from before. */
    synchronized Map<Figure, Double> take() {
        Map<Figure, Double> means = new EnumMap<>(Figure.class);
        List<Figure> lacking = new ArrayList<>();
        gathered.forEach((figure, samples) -> {
            if (samples.getCount() > 0) {
                means.put(figure, samples.getAverage());
            } else {
                lacking.add(figure);
            }
        });
        if (failure != null && means.isEmpty()) {
            trouble.raise("cannot read " + source + ": " + failure);
        } else if (!lacking.isEmpty() && successesInARow > 1) {
            // It takes two samples to make a rate, so one without it is no trouble.
            trouble.raise(lacking + " left out: on " + source
                    + " the query matches no series, or gives no number from 0 to 1e12");
        } else if (!means.isEmpty()) {
            trouble.clear();
        }
        gathered.clear();
        failure = null;
        return means;
    }

    synchronized long failures() {
        return failures;
    }

    private synchronized void add(Map<Figure, Double> figures) {
        successesInARow = Math.min(2, successesInARow + 1);
        figures.forEach((figure, value) -> {
            DoubleSummaryStatistics samples = gathered.computeIfAbsent(figure, key -> new DoubleSummaryStatistics());
            if (value >= 0 && value <= Load.MAX_FIGURE) {
                samples.accept(value);
            }
        });
    }

    private synchronized void failed(String reason) {
        successesInARow = 0;
        failure = reason;
        failures++;
    }
}
