/**
 * Estimates what a fleet can hold, and how many endpoints it needs. It reads each round's figures, and changes no weight.
 * Start at {@link io.evenkeel.control.capacity.CapacityEstimator}.
 */
@NullMarked
package io.evenkeel.control.capacity;

import org.jspecify.annotations.NullMarked;
