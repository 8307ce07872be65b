package io.evenkeel.control;

/**
 * Weighs by requests served per unit of load, as gRPC's client-side weighted round robin does: {@code rps / (load + eps
 * / rps)}, smoothed. It needs no feedback, so delay cannot upset it. Nor can it see what it fails to level: background
 * work, and clients that favour some endpoints.
 */
final class Capacity implements Law.Learning {
    private static final double MIN_SMOOTHING = 0.05;
    private static final double SURPRISE = 0.3;

    private final Seating seating = new Seating();

    // By row: the smoothed figures, and how many reports they are of.
    private double[] meanRps = {};
    private double[] meanLoad = {};
    private int[] reports = {};

    @Override
    public void weigh(Fleet fleet, double[] weights) {
        Ledger ledger = fleet.ledger();
        var unused = seating.follow(fleet.members(), this::apply);
        boolean[] measured = new boolean[weights.length];
        boolean news = false;
        for (int i = 0; i < weights.length; i++) {
            measured[i] = ledger.isMeasured(i);
            news |= ledger.isFresh(i) && learn(i, fleet);
        }
        if (!news) {
            return;
        }
        // Those with an estimate divide their own total among themselves. The others keep their shares.
        double total = Weights.total(measured, weights);
        double held = 0;
        double capacity = 0;
        for (int i = 0; i < weights.length; i++) {
            if (measured[i] && reports[i] > 0) {
                held += weights[i];
                capacity += meanRps[i] / meanLoad[i];
            }
        }
        for (int i = 0; i < weights.length; i++) {
            if (measured[i] && reports[i] > 0) {
                weights[i] = held * meanRps[i] / meanLoad[i] / capacity;
            }
        }
        Weights.conserve(measured, weights, total);
    }

    @Override
    public void carry(Checkpoint checkpoint) {
        seating.carry(checkpoint);
        apply(checkpoint);
    }

    private void apply(Columns columns) {
        meanRps = columns.of(meanRps, 0);
        meanLoad = columns.of(meanLoad, 0);
        reports = columns.of(reports);
    }

    private boolean learn(int row, Fleet fleet) {
        Readings readings = fleet.ledger().readings;
        double rps = readings.rps[row];
        double load = Signals.principal(readings, row, fleet.metrics());
        if (Double.isNaN(rps) || rps < 1e-9 || load < 1e-9) {
            return false;
        }
        load += readings.eps[row] > 0 ? Math.min(1, readings.eps[row] / rps) : 0;
        // A change that noise cannot explain makes the past worthless.
        double surprise = Math.abs(Math.log(rps / load * meanLoad[row] / meanRps[row]));
        reports[row] = surprise > Math.max(SURPRISE, 10 * fleet.noise()) ? 1 : reports[row];
        reports[row] = Math.min(reports[row] + 1, 1000);
        double smoothing = Math.max(MIN_SMOOTHING, 1.0 / reports[row]);
        meanRps[row] += smoothing * (rps - meanRps[row]);
        meanLoad[row] += smoothing * (load - meanLoad[row]);
        return true;
    }
}
