package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

import java.util.Arrays;

/** One zone's endpoints, and what they say about the traffic that reaches it. */
final class Zone {
    /** A wrong reporter can pull its zone's figures by no more than an endpoint with twice the traffic would. */
    private static final double REACH = 0.7;

    private static final double MAX_ERROR = 1.5;

    /** Spill moves every client of a zone at once, so it is steered more gently than one endpoint's weight. */
    private static final double GENTLENESS = 0.7;

    // Of one row each.
    private final ErrorFilters filter = new ErrorFilters();
    private final Gains gain = new Gains();

    /** Its members in the ledger. */
    int[] rows = {};

    Zone() {
        filter.apply(Rearrangement.blank(1));
        gain.apply(Rearrangement.blank(1));
    }

    /** Requests for each unit of weight, or failing that load. NaN if no endpoint is measured. */
    double trafficPerWeight(Ledger ledger, boolean byRequests) {
        Readings readings = ledger.readings;
        Sample sample = ledger.sample();
        for (int row : rows) {
            if (ledger.isMeasured(row) && !byRequests) {
                sample.add(readings.busy[row] - readings.under[row]);
            } else if (ledger.isMeasured(row) && !Double.isNaN(readings.rps[row])) {
                sample.add(Math.log(Math.max(readings.rps[row], 1e-9)) - readings.under[row]);
            }
        }
        return Math.exp(sample.robustMean(REACH));
    }

    /** The weight that its reports were measured under. */
    double weight(Ledger ledger) {
        double total = 0;
        for (int row : rows) {
            total += Math.exp(ledger.isMeasured(row) ? ledger.readings.under[row] : ledger.applied[row]);
        }
        return total;
    }

    boolean countsRequests(Ledger ledger) {
        boolean measured = false;
        for (int row : rows) {
            if (ledger.isMeasured(row) && !Double.isNaN(ledger.readings.rps[row])) {
                return true;
            }
            measured |= ledger.isMeasured(row);
        }
        return !measured;
    }

    /** Its mean level, as it would be were all warm; {@code whole} includes queues and failures. */
    double level(Ledger ledger, boolean whole) {
        Readings readings = ledger.readings;
        Sample sample = ledger.sample();
        for (int row : rows) {
            if (ledger.isMeasured(row)) {
                double level = whole ? readings.level[row] : readings.busy[row];
                sample.add(ledger.isWarm(row) ? level : level - Math.log(ledger.warmth(row)));
            }
        }
        return sample.robustMean(REACH);
    }

    /** The part of a relative error in its estimated demand to act on now. */
    double correct(Ledger ledger, double error, double fleetNoise) {
        if (Arrays.stream(rows).noneMatch(ledger::isFresh)) {
            return 0;
        }
        double bounded = clamp(error, -MAX_ERROR, MAX_ERROR);
        double passed = filter.pass(0, bounded, 0, fleetNoise / Math.sqrt(rows.length));
        return GENTLENESS * gain.next(0, passed, filter.noise(0), 0) * passed;
    }

    void carry(Checkpoint checkpoint) {
        rows = checkpoint.of(rows);
        filter.apply(checkpoint);
        gain.apply(checkpoint);
    }
}
