package io.evenkeel.control.simulation;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;

/** The truth about a model fleet in one round, free of the noise that reports carry. Endpoints go by number. */
public final class Frame {
    private final double[] weights;
    private final double[] shares;
    private final double[] cpu;
    private final DoubleSummaryStatistics present;
    private final double crossZoneShare;
    private final boolean published;

    /** {@code cpu} is NaN for an endpoint that is absent. */
    Frame(double[] weights, double[] shares, double[] cpu, double crossZoneShare, boolean published) {
        this.crossZoneShare = crossZoneShare;
        this.weights = weights;
        this.shares = shares;
        this.cpu = cpu;
        this.present = Arrays.stream(cpu).filter(Double::isFinite).summaryStatistics();
        this.published = published;
    }

    /** In the table that was newest when the round began; 0 if it is not there. */
    public double weight(int endpoint) {
        return weights[endpoint];
    }

    /** Its requests over an equal share. */
    public double traffic(int endpoint) {
        return shares[endpoint] * present.getCount();
    }

    /** Its CPU over the fleet's mean. */
    public double cpu(int endpoint) {
        return overAvg(cpu[endpoint]);
    }

    /** The busiest endpoint's CPU; at 1 it is saturated. */
    public double maxCpu() {
        return present.getMax();
    }

    /** The fraction of requests that left their client's zone. */
    public double crossZoneShare() {
        return crossZoneShare;
    }

    public double maxOverAvg() {
        return overAvg(present.getMax());
    }

    public double p95OverAvg() {
        // The absent sort last.
        double[] sorted = cpu.clone();
        Arrays.sort(sorted);
        return endpoints() == 0 ? 1 : overAvg(sorted[(int) Math.ceil(0.95 * endpoints()) - 1]);
    }

    public int endpoints() {
        return (int) present.getCount();
    }

    /** Whether the round's reports led to a new table. */
    public boolean published() {
        return published;
    }

    private double overAvg(double figure) {
        return present.getAverage() > 0 ? figure / present.getAverage() : 1;
    }
}
