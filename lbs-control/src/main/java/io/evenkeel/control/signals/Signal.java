package io.evenkeel.control.signals;

/**
 * One endpoint's load relative to its pool's median. The figures are natural logarithms of ratios, so 0.1 is about 10%.
 *
 * @param busy the greatest of its fractions, such as CPU, or failing those its requests in flight; NaN if not measured
 * @param queue beside a fraction, its requests in flight over the most that is usual; otherwise minus infinity
 * @param queueing its requests in flight over its own load, which rises when it stalls; NaN unless they are a metric and
 *     it also reports failures
 * @param penalty for failing more requests than its pool
 * @param under its weight when the load was measured, as far as can be told
 * @param requests how many it serves in a round; 0 if it does not say
 * @param health what its failures say
 * @param freshness whether this is news to act on
 * @param cold whether its cache may still be filling, so that its load says too little of its machine
 */
public record Signal(
        double busy,
        double queue,
        double queueing,
        double penalty,
        double under,
        double requests,
        Health health,
        Freshness freshness,
        boolean cold) {
    public static final Signal NONE =
            new Signal(Double.NaN, Double.NEGATIVE_INFINITY, Double.NaN, 0, 0, 0, Health.UNKNOWN, Freshness.OLD, false);

    public enum Health {
        /** It does not report failures, so a low load may be nothing but cheap errors. */
        UNKNOWN,
        USUAL,
        /** It fails noticeably more than its pool. */
        FAILING,
        /** Nearly all of its pool is failing, and it is not. */
        BETTER
    }

    /** From the freshest to the stalest. */
    public enum Freshness {
        NEW,
        /** An earlier measurement, sent again. */
        RESENT,
        /** Its figures stand exactly still while its pool's move. */
        STUCK,
        /** It is new, but goes into a mean over several rounds that is not complete yet. */
        PENDING,
        /** An earlier round has used it. */
        OLD
    }

    public boolean isMeasured() {
        return !Double.isNaN(busy);
    }

    public boolean isFresh() {
        return freshness != Freshness.PENDING && isUnused();
    }

    /** Whether no earlier round has had this measurement. */
    public boolean isUnused() {
        return freshness != Freshness.OLD && isMeasured();
    }

    /** Its load by every measure. */
    public double level() {
        return Math.max(busy, queue) + penalty;
    }

    /** Whether failures or a queue, and not its work, decide its level. */
    public boolean isInTrouble() {
        return health == Health.FAILING || queue > Math.max(0, busy);
    }

    /** With a cause of load that is not the endpoint's own taken out. */
    public Signal less(double load) {
        return new Signal(busy - load, queue - load, queueing, penalty, under, requests, health, freshness, cold);
    }

    /** With its ratios of load raised to this power. */
    Signal toPower(double power) {
        return new Signal(busy * power, queue * power, queueing, penalty, under, requests, health, freshness, cold);
    }

    public Signal with(Health nextHealth, double nextQueueing) {
        return new Signal(busy, queue, nextQueueing, penalty, under, requests, nextHealth, freshness, cold);
    }

    public Signal measuredUnder(double weight) {
        return new Signal(busy, queue, queueing, penalty, weight, requests, health, freshness, cold);
    }

    public Signal asCold() {
        return new Signal(busy, queue, queueing, penalty, under, requests, health, freshness, true);
    }

    Signal asPending() {
        return new Signal(busy, queue, queueing, penalty, under, requests, health, Freshness.PENDING, cold);
    }

    public Signal asOld() {
        return new Signal(busy, queue, queueing, penalty, under, requests, health, Freshness.OLD, cold);
    }
}
