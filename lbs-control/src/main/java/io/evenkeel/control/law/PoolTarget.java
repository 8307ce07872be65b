package io.evenkeel.control.law;

/**
 * What a round measures each of a pool's endpoints against.
 *
 * @param setPoint the {@linkplain EndpointLoop#expectedLoad load} that each should have
 * @param equal the weight that is an equal share
 * @param typical the mean weight of those that are well
 * @param extra the factor by which slow start raises the shares of the warm
 * @param noise the standard deviation of one signal
 */
record PoolTarget(double setPoint, double equal, double typical, double extra, double noise, LoadRegime regime) {}
