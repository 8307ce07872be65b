package io.evenkeel.control.overflow;

/**
 * The part of a planned move to make. It is whole until a large move is soon followed by the opposite one. Then figures are noisy,
 * or lag more than was supposed, or another datacenter is moving too. So moves of about that size are halved, and recover over some
 * minutes. What goes beyond that size is a surge, and is never held back.
 */
final class Damping {
    /** As a fraction of the traffic. A smaller move is mostly noise, and is averaged. */
    private static final double LARGE_MOVE = 0.05;

    private static final double FOR_SMALL_MOVES = 0.5;
    private static final double LEAST = 0.125;
    private static final int SOON = 6;
    private static final double RECOVERY = 1.03;

    private double gain = 1;

    /** The size of the last move that was taken back. */
    private double swing;

    private double lastLargeMove;
    private int roundsSince = SOON;

    /** Call once a round, with the change that is planned in the share that leaves. */
    double gain(double move) {
        gain = Math.min(1, gain * RECOVERY);
        roundsSince = Math.min(SOON, roundsSince + 1);
        double size = Math.abs(move);
        if (size < LARGE_MOVE) {
            return FOR_SMALL_MOVES * gain;
        }
        if (roundsSince < SOON && move * lastLargeMove < 0) {
            gain = Math.max(LEAST, gain / 2);
            swing = Math.min(size, Math.abs(lastLargeMove));
        }
        lastLargeMove = move;
        roundsSince = 0;
        return 1 - (1 - gain) * Math.min(1, swing / size);
    }
}
