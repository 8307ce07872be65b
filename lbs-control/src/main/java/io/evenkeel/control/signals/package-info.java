/**
 * The fourth stage: it puts the readings of a round on one scale. Each becomes a {@link
 * io.evenkeel.control.signals.Signal}, the logarithm of the endpoint's load relative to its pool's, whatever the metric
 * or its unit.
 */
@NullMarked
package io.evenkeel.control.signals;

import org.jspecify.annotations.NullMarked;
