package io.evenkeel.control.capacity;

/** A measured upkeep, as a fraction of an endpoint. */
record Estimate(double value, double variance) {
    static final Estimate NONE = new Estimate(0, Double.POSITIVE_INFINITY);

    /** One that is vaguer than this says less than common sense does. */
    private static final double VAGUE = 0.06;

    boolean isKnown() {
        return variance < VAGUE * VAGUE;
    }

    double deviation() {
        return Math.sqrt(variance);
    }
}
