package io.evenkeel.control.split;

import io.evenkeel.control.pools.PoolLoad;
import io.evenkeel.control.statistics.Timeline;

/**
 * The most traffic that a side can bear. It is known before the share is given, so a share that is too large is never tried.
 * Shares are kept for one endpoint, so that the limit follows at once when endpoints come or go.
 */
final class ShareLimit {
    /** A load within this fraction of the ceiling is at it. */
    private static final double NEAR = 0.03;

    /** Below this, a side's load may be mostly upkeep, and overstates what its requests cost. */
    private static final double LIGHT = 0.25;

    /** Its requests are then taken to cost at most this many times what the fleet's do. */
    private static final double DEARER = 2;

    private static final double SATURATED = 0.98;

    private final double ceiling;
    private final Timeline given;
    private double limit = Double.POSITIVE_INFINITY;

    /** @param inForce the share that each of its endpoints has now */
    ShareLimit(double ceiling, double inForce) {
        this.ceiling = ceiling;
        given = new Timeline(inForce);
    }

    /** Allows no more than it has, until a load is measured. */
    void holdAtPresent() {
        limit = given.value();
    }

    void given(double share, long now) {
        given.set(share, now);
    }

    /** @param work the loads of all the service's endpoints, added up: what one would have with all of the traffic */
    void learn(PoolLoad side, double work, long now) {
        if (!side.isKnown()) {
            limit = ceiling / work;
            return;
        }
        // As in overflow, it moves only as far as is right under any of the shares that the load may show.
        var recent = given.since(now - side.lag());
        double load = PoolLoad.offered(side.load());
        if (load > (1 + NEAR) * ceiling) {
            limit = Math.min(given.value(), recent.getMax() * ceiling / load);
            // How far beyond saturation it is, only the others' cost can tell.
            limit = side.load() >= SATURATED ? Math.min(limit, Math.max(limit / 2, ceiling / work)) : limit;
        } else if (load < (1 - NEAR) * ceiling) {
            double own = recent.getMin() > 0 ? load / recent.getMin() : Double.POSITIVE_INFINITY;
            double cost = load < LIGHT || recent.getMin() == 0 ? Math.min(own, DEARER * work) : own;
            limit = Math.max(given.value(), recent.getMin() + (ceiling - load) / cost);
        } else {
            limit = given.value();
        }
    }

    double of(int endpoints) {
        return endpoints == 0 ? 0 : limit * endpoints;
    }

    /** If not, a limit that holds a share back is only caution, and is about to rise. */
    boolean isReached(PoolLoad side) {
        return !(side.load() < (1 - 3 * NEAR) * ceiling);
    }
}
