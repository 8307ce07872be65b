package io.evenkeel.control.simulation;

import io.evenkeel.api.Load;
import java.util.random.RandomGenerator;

/** One endpoint of a model fleet: the load that some traffic puts on it, and what it would report. */
final class ModelServer {
    /** A unit of traffic fills an endpoint of capacity 1. */
    private static final double RPS_PER_UNIT = 1000;

    private static final double CAPACITY_SPREAD = 0.02;

    /** The workers can keep the CPU this busy, which leaves some over for mild stalls. */
    private static final double WORKER_HEADROOM = 1.5;

    private final Scenario scenario;
    private final double built;
    private final double workers;
    private final double steepness;
    private final double background;
    private double capacity;
    private double stall = 1;
    private double errors;
    private double misreport = 1;
    private boolean stuck;
    private boolean mute;
    private boolean present = true;
    private int starts;
    private int roundsToCold = -1;
    private double coldness;
    private double busy;
    private double load;
    private Load report = Load.NONE;

    // As a reporter has smoothed them.
    private double cpu;
    private double inflight;
    private double traffic;

    ModelServer(Scenario scenario, int number, RandomGenerator random) {
        Scenario.Servers servers = scenario.servers();
        double hardware = servers.hardware().get(number % servers.hardware().size());
        this.scenario = scenario;
        built = hardware * Math.exp(random.nextGaussian(0, CAPACITY_SPREAD));
        workers = servers.workers() * (servers.byCores() ? hardware : 1);
        // The exponent of Sakasegawa's approximation for a queue with several servers.
        steepness = Math.max(1, Math.sqrt(2 * (workers + 1)) - 1);
        Scenario.Costs costs = servers.costs();
        background = costs.leastBackground() + (costs.background() - costs.leastBackground()) * random.nextDouble();
        capacity = built;
    }

    void undergo(Scenario.Kind kind, double value) {
        switch (kind) {
            case CAPACITY -> capacity = built * value;
            case STALL -> stall = value;
            case ERRORS -> errors = value;
            case MISREPORT -> misreport = value;
            case STICK -> stuck = true;
            case MUTE -> mute = true;
            case UNMUTE -> {
                mute = false;
                stuck = false;
            }
            case JOIN, RESTART -> {
                present |= kind == Scenario.Kind.JOIN;
                starts++;
                coldness = 1;
            }
            // The old process serves until clients have the new one's address.
            case DEPLOY -> roundsToCold = scenario.clients().delay() + 1;
            case LEAVE -> present = false;
            case DEMAND, CROWD -> {}
        }
    }

    boolean isPresent() {
        return present;
    }

    boolean isReporting() {
        return present && !mute;
    }

    boolean isSick() {
        return stall > 1 || errors > 0;
    }

    /** Changes when its process does. */
    String instance() {
        return Integer.toString(starts);
    }

    double capacity() {
        return capacity;
    }

    /** The true CPU in the last round. */
    double busy() {
        return busy;
    }

    /** What that would have been with no limit. */
    double load() {
        return load;
    }

    /** Serves one round's traffic. */
    void serve(double offered) {
        coldness = roundsToCold == 0 ? 1 : coldness;
        roundsToCold = Math.max(-1, roundsToCold - 1);
        Scenario.Costs costs = scenario.servers().costs();
        double work = offered * (1 - errors * (1 - costs.error())) * (1 + coldness * (costs.cold() - 1)) / capacity;
        coldness = Math.max(0, coldness - 1.0 / costs.coldRounds());
        load = background + work;
        busy = Math.min(1, background + Math.min(work, WORKER_HEADROOM / stall));
        double waiting = Math.pow(Math.min(busy, 0.97), steepness);
        double uptake = traffic == 0 ? 1 : 1 / (1 + scenario.reports().lag());
        cpu += uptake * (busy - cpu);
        inflight += uptake * (workers * work * stall / (1 - waiting) - inflight);
        traffic += uptake * (offered - traffic);
    }

    Load report(RandomGenerator random) {
        Scenario.Reports reports = scenario.reports();
        // Fewer requests make a smaller sample.
        double scarcity = Math.sqrt(scenario.clients().utilization() * capacity / Math.max(traffic, 1e-9));
        double noise =
                Math.min(Math.max(reports.noise(), reports.mostNoise()), reports.noise() * Math.max(1, scarcity));
        double reportedCpu = Math.min(1, blur(cpu, noise, random)) * misreport;
        double reportedInflight = blur(inflight, 2 * noise, random);
        double rps = blur(traffic * RPS_PER_UNIT, noise / 2, random);
        if (!stuck || report.isEmpty()) {
            report = new Load(
                    reportedCpu,
                    reportedCpu,
                    reportedCpu,
                    reports.inflight() ? reportedInflight : null,
                    reports.rps() ? rps : null,
                    reports.eps() ? rps * errors : null);
        }
        return report;
    }

    private static double blur(double figure, double noise, RandomGenerator random) {
        return Math.min(Load.MAX_FIGURE, figure * Math.exp(noise * random.nextGaussian()));
    }
}
