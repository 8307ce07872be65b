/**
 * Turns one service's load reports into its routing table. {@link io.evenkeel.control.Balancer} is the way in, and runs
 * the stages, each of which is a package here. Nothing does I/O, starts a thread or reads a clock.
 */
@NullMarked
package io.evenkeel.control;

import org.jspecify.annotations.NullMarked;
