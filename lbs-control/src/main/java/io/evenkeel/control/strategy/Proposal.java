package io.evenkeel.control.strategy;

import java.util.Map;
import java.util.function.Supplier;

/**
 * What a service's strategies want, by row. The arrays are valid until the next is made, and each has a mean of 1.
 *
 * @param weights the blend, before slow start
 * @param byStrategy what each would give alone
 * @param proven the share that each member has shown it can bear; NaN where that is not known
 */
@SuppressWarnings("ArrayRecordComponent")
public record Proposal(double[] weights, Map<String, double[]> byStrategy, Supplier<double[]> proven) {}
