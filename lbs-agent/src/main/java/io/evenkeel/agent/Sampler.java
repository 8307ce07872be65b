package io.evenkeel.agent;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.client.report.RecurringWarning;
import io.evenkeel.sources.prometheus.Answer;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Averages a source's samples between reports: one look at a gauge says little about an interval. Sampling has a thread
 * of its own, so a source that hangs costs its figures and nothing else. The monitor guards what has been gathered.
 */
final class Sampler {
    private final FigureSource source;
    private final RecurringWarning trouble;
    private final Map<Figure, FigureMean> gathered = new EnumMap<>(Figure.class);

    /** Why the source did not give a figure. */
    private final Map<Figure, String> lacking = new EnumMap<>(Figure.class);

    private @Nullable String failure;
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

    /** The means since the last call. A figure with no usable sample is left out, and never made up from before. */
    synchronized Map<Figure, Double> take() {
        Map<Figure, Double> means = new EnumMap<>(Figure.class);
        gathered.forEach((figure, samples) -> samples.take().ifPresent(mean -> means.put(figure, mean)));
        lacking.keySet().removeAll(means.keySet());
        if (failure != null && means.isEmpty()) {
            trouble.raise("cannot read " + source + ": " + failure);
        } else if (!lacking.isEmpty()) {
            trouble.raise(lacking.entrySet().stream()
                    .map(lack -> lack.getKey() + " is left out: " + lack.getValue())
                    .collect(Collectors.joining("; ", "on " + source + ", ", "")));
        } else if (!means.isEmpty()) {
            trouble.clear();
        }
        lacking.clear();
        failure = null;
        return means;
    }

    /** How many samples have failed, or have lacked a figure. */
    synchronized long failures() {
        return failures;
    }

    private synchronized void add(Map<Figure, Answer> answers) {
        Map<Figure, String> lacks = new EnumMap<>(Figure.class);
        answers.forEach((figure, answer) -> {
            if (answer instanceof Answer.Unknown unknown) {
                lacks.put(figure, unknown.reason());
            } else if (answer instanceof Answer.Known known) {
                if (known.value() >= 0 && known.value() <= Load.MAX_FIGURE) {
                    gathered.computeIfAbsent(figure, key -> new FigureMean()).add(known.value(), known.repeated());
                } else {
                    lacks.put(figure, "it is not a number from 0 to 1e12");
                }
            }
        });
        lacking.putAll(lacks);
        failures += lacks.isEmpty() ? 0 : 1;
    }

    private synchronized void failed(String reason) {
        failure = reason;
        failures++;
    }
}
