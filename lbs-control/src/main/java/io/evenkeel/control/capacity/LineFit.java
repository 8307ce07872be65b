package io.evenkeel.control.capacity;

/**
 * Fits {@code load = upkeep + cost × rate} to one endpoint's reports.
 *
 * <p>Least squares would find too flat a line, which is too much capacity: counts are noisy, and the balancer cuts an
 * endpoint's rate exactly when its cost rises. So the fleet's demand, which neither of those moves, is used as an instrumental
 * variable: {@code cost = cov(load, demand) / cov(rate, demand)}.
 */
final class LineFit {
    /** A day of default rounds. Older reports fade. */
    private static final int MEMORY = 17_280;

    private static final int FEWEST = 8;

    /** Demand must have varied by this much of itself, and must explain this much of how the rate did. */
    private static final double LEAST_VARIATION = 0.03;

    private static final double LEAST_EXPLAINED = 0.2;

    /** Successive errors are alike, so a report is worth less than an independent one. */
    private static final double REPORTS_PER_SAMPLE = 2;

    private int count;
    private double demand;
    private double rate;
    private double load;

    // Covariances.
    private double demandDemand;
    private double demandRate;
    private double demandLoad;
    private double rateRate;
    private double rateLoad;
    private double loadLoad;

    void add(double nextDemand, double nextRate, double nextLoad) {
        count = Math.min(count + 1, MEMORY);
        double gain = 1.0 / count;
        double keep = 1 - gain;
        double d = nextDemand - demand;
        double r = nextRate - rate;
        double l = nextLoad - load;
        demand += gain * d;
        rate += gain * r;
        load += gain * l;
        demandDemand = keep * (demandDemand + gain * d * d);
        demandRate = keep * (demandRate + gain * d * r);
        demandLoad = keep * (demandLoad + gain * d * l);
        rateRate = keep * (rateRate + gain * r * r);
        rateLoad = keep * (rateLoad + gain * r * l);
        loadLoad = keep * (loadLoad + gain * l * l);
    }

    Estimate upkeep() {
        if (count < FEWEST
                || demandRate <= 0
                || demandDemand < LEAST_VARIATION * LEAST_VARIATION * demand * demand
                || demandRate * demandRate < LEAST_EXPLAINED * demandDemand * rateRate) {
            return Estimate.NONE;
        }
        double cost = demandLoad / demandRate;
        double leverage = rate * rate * demandDemand / (demandRate * demandRate);
        return new Estimate(load - cost * rate, scatter(cost) * REPORTS_PER_SAMPLE / (count - 2) * (1 + leverage));
    }

    /**
     * Whether a mean of recent reports lies off the line through this upkeep and the mean of all, by more than noise and
     * the doubt about the upkeep can explain.
     *
     * @param tolerance a part of the load that is allowed on top
     */
    boolean excludes(double recentRate, double recentLoad, int reports, Estimate upkeep, double tolerance) {
        if (count < FEWEST || rate <= 0) {
            return false;
        }
        double cost = (load - upkeep.value()) / rate;
        double error = Math.abs(recentLoad - upkeep.value() - cost * recentRate) - tolerance * recentLoad;
        double reach = 1 - recentRate / rate;
        return error > 0 && error * error > 9 * (scatter(cost) / reports + upkeep.variance() * reach * reach);
    }

    /** The variance of the load about a line of this slope. */
    private double scatter(double cost) {
        return Math.max(0, loadLoad - 2 * cost * rateLoad + cost * cost * rateRate);
    }
}
