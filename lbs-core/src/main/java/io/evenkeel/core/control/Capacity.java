package io.evenkeel.core.control;

import java.util.List;

/**
 * Weighs by requests served per unit of load, as gRPC's client-side weighted round robin does: {@code rps / (load + eps
 * / rps)}, smoothed. It needs no feedback, so delay cannot upset it. Nor can it see what it fails to level: background
 * work, and clients that favour some endpoints.
 */
final class Capacity implements Law.Learning {
    private static final double MIN_SMOOTHING = 0.05;
    private static final double SURPRISE = 0.3;

    private static final class Estimate {
        int reports;
        double rps;
        double load;

        void carry(Checkpoint checkpoint) {
            reports = checkpoint.number(reports);
            rps = checkpoint.number(rps);
            load = checkpoint.number(load);
        }
    }

    private final PerMember<Estimate> estimates = new PerMember<>(member -> new Estimate());

    @Override
    public void weigh(Fleet fleet, double[] weights) {
        List<Member> members = fleet.members();
        List<Estimate> states = estimates.of(members);
        boolean[] measured = new boolean[weights.length];
        boolean news = false;
        for (int i = 0; i < weights.length; i++) {
            measured[i] = members.get(i).isMeasured();
            news |= members.get(i).isFresh() && learn(states.get(i), members.get(i).reading, fleet);
        }
        if (!news) {
            return;
        }
        // Those with an estimate divide their own total among themselves. The others keep their shares.
        double total = Weights.total(measured, weights);
        double held = 0;
        double capacity = 0;
        for (int i = 0; i < weights.length; i++) {
            if (measured[i] && states.get(i).reports > 0) {
                held += weights[i];
                capacity += states.get(i).rps / states.get(i).load;
            }
        }
        for (int i = 0; i < weights.length; i++) {
            if (measured[i] && states.get(i).reports > 0) {
                weights[i] = held * states.get(i).rps / states.get(i).load / capacity;
            }
        }
        Weights.conserve(measured, weights, total);
    }

    @Override
    public void carry(Checkpoint checkpoint) {
        estimates.carry(checkpoint, Estimate::carry);
    }

    private static boolean learn(Estimate estimate, Reading reading, Fleet fleet) {
        double rps = reading.rps;
        double load = Signals.principal(reading, fleet.metrics());
        if (Double.isNaN(rps) || rps < 1e-9 || load < 1e-9) {
            return false;
        }
        load += reading.eps > 0 ? Math.min(1, reading.eps / rps) : 0;
        // A change that noise cannot explain makes the past worthless.
        double surprise = Math.abs(Math.log(rps / load * estimate.load / estimate.rps));
        estimate.reports = surprise > Math.max(SURPRISE, 10 * fleet.noise()) ? 1 : estimate.reports;
        estimate.reports = Math.min(estimate.reports + 1, 1000);
        double smoothing = Math.max(MIN_SMOOTHING, 1.0 / estimate.reports);
        estimate.rps += smoothing * (rps - estimate.rps);
        estimate.load += smoothing * (load - estimate.load);
        return true;
    }
}
