package io.evenkeel.control.affinity;

/**
 * The room that an endpoint keeps for a popular key which it has lost, in units of an equal share of the requests.
 *
 * <p>An endpoint can have too much with such a key and too little without it, and then no weight is right: the key leaves as the weight
 * falls, and would return if it rose. Only the busiest endpoint matters, so this one stays short. It gives the room up a step at a
 * time, and waits four times as long whenever that has brought the key back.
 */
final class Reserve {
    static final double STEP = 0.04;

    // In rounds.
    private static final int LEAST_WAIT = 6;
    private static final int MOST_WAIT = 720;

    private double size = Double.NEGATIVE_INFINITY;
    private int waitLeft;
    private int nextWait = LEAST_WAIT;

    /** Below any surplus if it keeps none, since a surplus may be negative. */
    double size() {
        return size;
    }

    void beginRound() {
        waitLeft = Math.max(0, waitLeft - 1);
    }

    /** The key has left, now that the endpoint's share makes this much room. */
    void keep(double room) {
        if (room > size) {
            size = room;
            waitLeft = nextWait;
            nextWait = Math.min(4 * nextWait, MOST_WAIT);
        }
    }

    /** The last owner had its reasons to keep this much. */
    void inherit(double room) {
        size = room;
        waitLeft = MOST_WAIT / 4;
    }

    /** Gives up a step, unless it must wait, or the share still makes the {@code room} of before the last one. */
    void lower(double room) {
        if (waitLeft == 0 && room <= size + STEP / 2) {
            size -= STEP;
            waitLeft = LEAST_WAIT;
        }
    }

    void drop() {
        size = Double.NEGATIVE_INFINITY;
        nextWait = LEAST_WAIT;
    }
}
