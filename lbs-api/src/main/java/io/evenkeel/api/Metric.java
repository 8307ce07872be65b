package io.evenkeel.api;

/** A figure that a service can be balanced on. */
public enum Metric {
    CPU(Figure.CPU),
    INFLIGHT(Figure.INFLIGHT),
    GPU(Figure.GPU),
    UTILIZATION(Figure.UTILIZATION);

    private final Figure figure;

    Metric(Figure figure) {
        this.figure = figure;
    }

    public Figure figure() {
        return figure;
    }
}
