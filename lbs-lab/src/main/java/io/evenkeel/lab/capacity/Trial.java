package io.evenkeel.lab.capacity;

import io.evenkeel.api.CapacitySettings;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.util.SplittableRandom;

/**
 * One random fleet's advice, against the truth.
 *
 * @param error {@code capacity_rps} over the demand at which the busiest endpoint is really at the target, less 1; NaN if it
 *     was null
 * @param busiestWhenCut the busiest endpoint's load at the peak, in the advised number less the one that may be lost; NaN if no
 *     number was advised
 */
record Trial(double error, double busiestWhenCut) {
    static final double TARGET = CapacitySettings.DEFAULTS.target();
    static final double TOLERANCE = 0.1;

    private static final int SETTLING_ROUNDS = 80;
    private static final int MEASURED_ROUNDS = 20;
    private static final int AUTOSCALER_ROUNDS = 3;

    static Trial run(FleetKind kind, Traces traces, int rounds, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        RandomFleet fleet = new RandomFleet(kind, traces, random);
        double[] curve = traces.curve(rounds, random);
        double peakLoad = random.nextDouble(0.35, kind == FleetKind.AUTOSCALED ? 0.65 : 0.75);
        double peak = fleet.demandAt(peakLoad);
        double newCost = random.nextDouble(0.7, 1.4);
        int deployed = 0;
        for (int round = 0; round < rounds; round++) {
            fleet.play(peak * curve[round]);
            double over = fleet.meanLoad() / peakLoad;
            if (kind == FleetKind.AUTOSCALED && round % AUTOSCALER_ROUNDS == 0 && Math.abs(over - 1) > 0.1) {
                fleet.resize(Math.max(3, (int) Math.ceil(fleet.size() * Math.max(0.9, Math.min(over, 1.2)))));
            }
            // From two fifths of the way to three fifths.
            while (kind == FleetKind.DEPLOYED && deployed < fleet.size() * Math.min(1, 5.0 * round / rounds - 2)) {
                fleet.deploy(deployed++, newCost);
            }
            if (kind == FleetKind.SICK && round == rounds / 2) {
                fleet.sickenOne();
            }
            if (kind == FleetKind.NEW_OWNER && round == rounds - 10) {
                fleet.changeOwner();
            }
        }
        CapacityStatus advice = fleet.advice();
        double truth = fleet.counted * demandAtTarget(fleet);
        return new Trial(
                advice.hasCapacityRps() ? advice.getCapacityRps() / truth - 1 : Double.NaN,
                advice.hasEndpointsNeeded() ? busiest(fleet, advice.getEndpointsNeeded() - 1, peak) : Double.NaN);
    }

    boolean isWithinTolerance() {
        return Math.abs(error) <= TOLERANCE;
    }

    /** Steers the demand until the busiest endpoint is at the target, with the balancer at work. */
    private static double demandAtTarget(RandomFleet fleet) {
        double demand = fleet.demandAt(TARGET) * 0.8;
        double sum = 0;
        for (int round = 0; round < SETTLING_ROUNDS + MEASURED_ROUNDS; round++) {
            fleet.play(demand);
            demand *= Math.sqrt(TARGET / fleet.busiest());
            sum += round < SETTLING_ROUNDS ? 0 : demand;
        }
        return sum / MEASURED_ROUNDS;
    }

    private static double busiest(RandomFleet fleet, int size, double demand) {
        fleet.resize(size);
        double sum = 0;
        for (int round = 0; round < SETTLING_ROUNDS + MEASURED_ROUNDS; round++) {
            fleet.play(demand);
            sum += round < SETTLING_ROUNDS ? 0 : fleet.busiest();
        }
        return sum / MEASURED_ROUNDS;
    }
}
