package io.evenkeel.control.affinity;

/**
 * Whether an endpoint has a key that no weight can make room for. Lowering the weight would shed every other key, and at last pass
 * the hot one on to do the same elsewhere. Evenkeel sees no keys, only that an endpoint gets far more requests than its share of them
 * would bring.
 */
final class HotKey {
    /** A key is hot if it brings this much of the requests that its endpoint, or an average one, is due in all. */
    private static final double WHOLE = 0.9;

    /** Under the bound on its load, an endpoint that still has the key gets at least this multiple of its keys' share. */
    private static final double STILL_HOT = 1.25;

    private static final int ROUNDS_TO_CONFIRM = 2;
    private static final int ROUNDS_TO_RELIEVE = 12;
    private static final int LEAST_ROUNDS_TO_COOL = 12;
    private static final int MOST_ROUNDS_TO_COOL = 720;

    private int hotRounds;
    private int busyRounds;
    private int coolRounds;
    private int roundsToCool = LEAST_ROUNDS_TO_COOL;
    private boolean spilling;
    private boolean wasSpilling;

    /**
     * Shares are in units of an equal one.
     *
     * @param heat the requests that its share of the keys does not account for, less what chance does
     * @param due the share of the requests that would level it
     * @param cornered whether it has too many requests although it has as few keys as it may
     * @param busy whether it is short of room. One caller of an idle service has a hot key too, and must keep its endpoint.
     */
    void observe(double requests, double keys, double heat, double due, boolean cornered, boolean busy) {
        busyRounds = busy && isPresent() ? busyRounds + 1 : busy ? 1 : 0;
        if (spilling) {
            coolRounds = requests > STILL_HOT * keys ? 0 : coolRounds + 1;
            if (coolRounds >= roundsToCool) {
                spilling = false;
                hotRounds = 0;
                coolRounds = 0;
            }
            return;
        }
        hotRounds = heat > WHOLE * Math.max(1, due) || cornered ? hotRounds + 1 : 0;
        coolRounds++;
        if (hotRounds >= ROUNDS_TO_CONFIRM && busy) {
            // If it is back at once, the bound had only hidden it.
            boolean hidden = wasSpilling && coolRounds < LEAST_ROUNDS_TO_COOL;
            roundsToCool = hidden ? Math.min(4 * roundsToCool, MOST_ROUNDS_TO_COOL) : LEAST_ROUNDS_TO_COOL;
            spilling = true;
            wasSpilling = true;
            coolRounds = 0;
        }
    }

    /** While it is, the endpoint's load says nothing of its machine. */
    boolean isPresent() {
        return hotRounds > 0 || spilling;
    }

    /** An endpoint that the key overloads may well fail or stall, until the bound has had time to work. Any other that does is sick. */
    boolean explainsTrouble() {
        return busyRounds > 0 && busyRounds <= ROUNDS_TO_RELIEVE;
    }

    boolean isSpilling() {
        return spilling;
    }
}
