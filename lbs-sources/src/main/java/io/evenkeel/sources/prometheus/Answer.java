package io.evenkeel.sources.prometheus;

/** What a reading gives for one figure. */
public sealed interface Answer {
    /** A number. It is {@code repeated} if it may rest only on measurements that the reading before had too. */
    record Known(double value, boolean repeated) implements Answer {}

    /** A rate that has had only one of its two measurements. That is no trouble. */
    record Pending() implements Answer {}

    /** No number. The reason is for the log, and stays the same for as long as the trouble lasts. */
    record Unknown(String reason) implements Answer {}
}
