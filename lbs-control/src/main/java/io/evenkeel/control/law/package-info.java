/**
 * The fifth stage: it turns signals into weights. {@link io.evenkeel.control.law.Pid} is the default law, and {@code
 * Controller} its formula. Three rules surround that formula: level for the peak ({@code Demand}, {@code Upkeep}, {@code
 * Probe}), never reward a fall in load ({@code ProvenWeight}, {@code Ceiling}, {@code SuspectDetector}), and start a newcomer from what
 * is known ({@code HostMemory}, {@code WarmUp}).
 *
 * <p>Inside {@code pid}, a <em>weight</em> is a logarithm, on a scale that stays put as endpoints come and go, so that what
 * was learned can be compared with it later. A <em>share</em> is a plain ratio to an equal share of the pool's traffic.
 */
@NullMarked
package io.evenkeel.control.law;

import org.jspecify.annotations.NullMarked;
