package io.evenkeel.control.capacity;

/**
 * One endpoint's load, as upkeep plus a cost for each request. Upkeep shows only as demand varies, so it is fitted over a long
 * time. The cost follows from the recent means, which lie on the same line, so a change of cost shows within a minute or two.
 */
final class EndpointModel {
    /** About how many reports the recent means are of. */
    private static final int RECENT = 24;

    /** The standard deviation of upkeep among the endpoints of a service, before they have shown their own. */
    static final double UPKEEP_SPREAD = 0.03;

    private static final double SPREAD_VARIANCE = UPKEEP_SPREAD * UPKEEP_SPREAD;

    /** For a fleet whose upkeep is not known. */
    private static final Estimate ANY_UPKEEP = new Estimate(0.1, 0.1 * 0.1);

    /** A load that leaves its line by this much has a new cost, and what came before would bend the fit. */
    private static final double CHANGE = 0.04;

    /** From here a load may be cut off at the machine's size. */
    private static final double SATURATED = 0.97;

    /** A figure this many times the usual is believed only once it has been repeated so often. */
    private static final double WILD = 4;

    private static final int REPEATS = 2;

    private LineFit fit = new LineFit();
    private Estimate fitted = Estimate.NONE;
    private int reports;
    private int wildReports;

    // Recent means.
    private double load;
    private double rate;
    private double fleetRate;
    private double weight;
    private double share;

    /**
     * Whether to learn from this round's figures. One wild report, as from a counter that has jumped, would bend the fit for a
     * day. Call once a round, with what is usual for an endpoint of its fleet, or NaN.
     */
    boolean believes(EndpointSample seen, double usualRps, double usualLoad) {
        boolean wild = seen.rps() > WILD * Math.max(rate, usualRps) || seen.load() > WILD * Math.max(load, usualLoad);
        wildReports = wild ? Math.min(wildReports + (seen.fresh() ? 1 : 0), REPEATS + 1) : 0;
        return !wild || wildReports > REPEATS;
    }

    /**
     * @param meanRate the mean over its fleet in this round
     * @param demand the fit's instrument; NaN if requests are not counted, so that upkeep cannot be told from their cost
     */
    void add(EndpointSample seen, double meanRate, double demand, Estimate fleetUpkeep) {
        boolean saturated = seen.load() >= SATURATED;
        double nextLoad = seen.load();
        if (saturated && load > 0 && rate > 0 && !Double.isNaN(demand)) {
            // Requests that find no CPU must not look cheap.
            double upkeep = upkeep(fleetUpkeep);
            nextLoad = Math.max(nextLoad, upkeep + (load - upkeep) * seen.rate() / rate);
        }
        reports = Math.min(reports + 1, RECENT);
        double gain = 2.0 / (reports + 1);
        load += gain * (nextLoad - load);
        rate += gain * (seen.rate() - rate);
        fleetRate += gain * (meanRate - fleetRate);
        weight += gain * (seen.weight() - weight);
        share += gain * (seen.share() - share);
        if (!saturated && !Double.isNaN(demand)) {
            refit(demand, seen, fleetUpkeep);
        }
    }

    /** By its own reports alone. */
    Estimate fitted() {
        return fitted;
    }

    /** Its fleet's, moved towards its own as far as that is certain. It is 0 while the fleet's is not known. */
    double upkeep(Estimate fleet) {
        return fleet.isKnown() ? Math.min(shrunk(fleet).value(), LoadProfile.MOST_UPKEEP * load) : 0;
    }

    /** The upkeep that one more point of its line implies, if that is far enough from its recent means. */
    Estimate upkeepThrough(double farRate, double farLoad) {
        if (!(rate > 0 && farRate > 1.2 * rate && farLoad > load)) {
            return Estimate.NONE;
        }
        double reach = rate / (farRate - rate);
        double doubt = CHANGE * farLoad * reach;
        return new Estimate(load - (farLoad - load) * reach, doubt * doubt);
    }

    int reports() {
        return reports;
    }

    double load() {
        return load;
    }

    double rate() {
        return rate;
    }

    double fleetRate() {
        return fleetRate;
    }

    double weight() {
        return weight;
    }

    double share() {
        return share;
    }

    private void refit(double demand, EndpointSample seen, Estimate fleetUpkeep) {
        if (fit.excludes(rate, load, reports, shrunk(fleetUpkeep.isKnown() ? fleetUpkeep : ANY_UPKEEP), CHANGE)) {
            fit = new LineFit();
            // The recent means still lean on the old cost.
            reports = Math.min(reports, RECENT / 4);
        }
        fit.add(demand, seen.rate(), seen.load());
        fitted = fit.upkeep();
    }

    private Estimate shrunk(Estimate fleet) {
        double prior = SPREAD_VARIANCE + fleet.variance();
        double trust = prior / (prior + fitted.variance());
        return new Estimate(fleet.value() + trust * (fitted.value() - fleet.value()), (1 - trust) * prior);
    }
}
