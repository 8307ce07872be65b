package io.evenkeel.sources.scrape;

import com.google.common.collect.EvictingQueue;
import com.google.common.math.Stats;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.Scrape;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Turns one endpoint's pages into its load. */
final class PageFigures {
    private static final int INFLIGHT_SAMPLES = 6;

    private final EvictingQueue<Double> inflight = EvictingQueue.create(INFLIGHT_SAMPLES);

    private double coresInUse = Double.NaN;

    /** As of the last page; NaN unless its CPU was in cores. */
    double coresInUse() {
        return coresInUse;
    }

    /** A figure is left out if its query has no answer, or one that is not finite. */
    Load read(Scrape page, List<Recipe> recipes, double cores) {
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        recipes.forEach(recipe -> recipe.queries().forEach((figure, query) -> {
            if (query.evaluate(page) instanceof Answer.Known known && Double.isFinite(known.value())) {
                // A difference of two gauges can fall a little below zero.
                figures.put(figure, Math.max(0, known.value()));
            }
        }));
        coresInUse =
                recipes.stream().anyMatch(Recipe::inCores) ? figures.getOrDefault(Figure.CPU, Double.NaN) : Double.NaN;
        if (!Double.isNaN(coresInUse)) {
            figures.put(Figure.CPU, coresInUse / cores);
        }
        // A count at one instant is mostly chance. Beside a fraction it only has to show a queue, so it can afford to
        // lag.
        if (figures.containsKey(Figure.INFLIGHT)
                && (figures.containsKey(Figure.CPU)
                        || figures.containsKey(Figure.GPU)
                        || figures.containsKey(Figure.UTILIZATION))) {
            inflight.add(figures.get(Figure.INFLIGHT));
            figures.put(Figure.INFLIGHT, Stats.meanOf(inflight));
        }
        return Load.of(figure -> figures.getOrDefault(figure, Double.NaN));
    }
}
