/**
 * Runs the product's own control loop against model fleets, on a virtual clock. A {@link
 * io.evenkeel.control.simulation.Simulation} depends on its scenario, strategy and seed, and on nothing else.
 */
@NullMarked
package io.evenkeel.control.simulation;

import org.jspecify.annotations.NullMarked;
