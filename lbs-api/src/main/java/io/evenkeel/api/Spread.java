package io.evenkeel.api;

/**
 * How load is spread over the endpoints that are in rotation and not silent.
 *
 * @param metric what the figures measure: the first of the service's metrics that shows any load
 * @param average above zero
 */
public record Spread(Metric metric, double max, double p95, double average, double p5) {
    public double maxOverAvg() {
        return max / average;
    }

    public double p95OverAvg() {
        return p95 / average;
    }
}
