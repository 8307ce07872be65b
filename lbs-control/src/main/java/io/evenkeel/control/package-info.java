/**
 * Turns one service's load reports into its routing table. {@link io.evenkeel.control.Balancer} is the way in, and
 * {@link io.evenkeel.core.control.Strategy} the way to extend it. Nothing here does I/O, starts a thread or reads a
 * clock.
 */
@NullMarked
package io.evenkeel.control;

import org.jspecify.annotations.NullMarked;
