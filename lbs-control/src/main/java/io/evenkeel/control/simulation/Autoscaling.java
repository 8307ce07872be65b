package io.evenkeel.control.simulation;

/**
 * The settings of a model autoscaler, but for its target, which is what a {@link TargetSearch} finds.
 *
 * @param peak the most load that any machine may carry over a minute
 * @param min the fewest machines; {@code max} is the most
 * @param tolerance the fraction by which the mean may miss the target before anything is done
 * @param stabilization rounds for which fewer machines must have been enough before any is removed
 * @param startUp rounds from asking for a machine, which is paid for from then on, until it serves
 */
public record Autoscaling(double peak, int min, int max, double tolerance, int stabilization, int startUp) {}
