package io.evenkeel.control.overflow;

/**
 * The part of a planned move to make. It is whole until a large move is soon followed by the opposite one. Then figures lag more
 * than was supposed, or another datacenter is moving too, so it halves, and recovers over some minutes.
 */
final class Damping {
    /** As a fraction of the traffic. A smaller move is mostly noise, and is averaged. */
    private static final double LARGE_MOVE = 0.025;

    private static final double FOR_SMALL_MOVES = 0.5;
    private static final double LEAST = 0.125;
    private static final int SOON = 6;
    private static final double RECOVERY = 1.01;

    private double gain = 1;
    private double lastLargeMove;
    private int roundsSince = SOON;

    /** Call once a round, with the change that is planned in the share that leaves. */
    double gain(double move) {
        gain = Math.min(1, gain * RECOVERY);
        roundsSince = Math.min(SOON, roundsSince + 1);
        if (Math.abs(move) < LARGE_MOVE) {
            return FOR_SMALL_MOVES * gain;
        }
        if (roundsSince < SOON && move * lastLargeMove < 0) {
            gain = Math.max(LEAST, gain / 2);
        }
        lastLargeMove = move;
        roundsSince = 0;
        return gain;
    }
}
