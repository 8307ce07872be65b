package io.evenkeel.control.law;

/**
 * How a weight may move in slow start. A cold server's load says little of its speed, so its weight never passes the one
 * that it started from. It sheds a clear excess of load at once, and is given that back as it warms.
 */
final class WarmUp {
    /** Load trails the end of the ramp by up to this many reports. */
    static final int TRAILING_REPORTS = 4;

    /** For the same reason, the ramp on an unknown machine aims this far short of the pool's load. */
    private static final double LEAD = 0.08;

    /** Further below its pool's load than trailing can explain. */
    private static final double TOO_LIGHT = 0.35;

    private WarmUp() {}

    /** The most that the weight may change by in this round, which can be negative. */
    static double room(double weight, double start, double error, double warmth, boolean known, PoolTarget pool) {
        double excess = error + (known ? 0 : Math.min(LEAD, -Math.log(warmth)));
        boolean withinNoise = excess > 0 && excess < 2 * pool.noise();
        double room = Math.min(Math.max(0, start - weight), withinNoise ? 0 : -excess);
        if (error < -TOO_LIGHT - 2 * pool.noise()) {
            // It may be sick, which is not judged until it is warm. Till then it gets no more than an equal share.
            return Math.min(room, pool.equal() - weight - Math.log(warmth * pool.extra()));
        }
        return room;
    }
}
