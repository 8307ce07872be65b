package io.evenkeel.control.law;

/**
 * How far a pool's present load can be taken to speak for its peak.
 *
 * @param load the typical endpoint's, as a fraction of capacity; NaN where there are only requests in flight
 * @param offPeak {@code 1/load - 1/(the load to level for)}, or 0 near that load and above. An endpoint with u more upkeep
 *     than its pool then looks {@code u × offPeak} busier than it will be.
 * @param upkeep the most that a typical endpoint's can be
 */
record LoadRegime(double load, double offPeak, double upkeep, Trust trust) {
    static final double SATURATED = 0.95;

    /** A typical load above this is a fraction of something that may be exceeded, such as a pod's request. */
    private static final double UNCLIPPED = 1.05;

    enum Trust {
        /** Upkeep so outweighs requests that load is no guide, and weights hold. */
        NONE,
        /** Load is levelled, but nothing that it shows is kept as fact. */
        FOR_NOW,
        /** As the next, but much rests on a probe's estimate of upkeep, since the pool has never been busy. */
        IF_PROBE_HOLDS,
        /** Differences are believed as far as upkeep cannot explain them. */
        BEYOND_UPKEEP,
        /** Upkeep explains so little that a level pool is as good as level for its peak. */
        FULL
    }

    /** With no allowance for upkeep. */
    static LoadRegime plain(double load, Trust trust) {
        return new LoadRegime(load, 0, 0, trust);
    }

    boolean holding() {
        return trust == Trust.NONE;
    }

    /** Whether what the load shows may be kept. Where there is no room left, loads are clipped and show little. */
    boolean proving() {
        return trust.compareTo(Trust.IF_PROBE_HOLDS) >= 0 && !(load > SATURATED && load < UNCLIPPED);
    }

    /** The greatest relative difference in load that upkeep could explain. */
    double ambiguity() {
        return upkeep * offPeak;
    }
}
