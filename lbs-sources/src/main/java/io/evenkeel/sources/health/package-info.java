/**
 * Probes listed endpoints over HTTP, gRPC or TCP. {@code HealthStates} decides who is out of rotation, and the rest gives it
 * probes and a clock.
 */
@NullMarked
package io.evenkeel.sources.health;

import org.jspecify.annotations.NullMarked;
