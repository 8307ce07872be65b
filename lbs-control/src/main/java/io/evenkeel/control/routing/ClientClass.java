package io.evenkeel.control.routing;

/**
 * Clients that get the same assignment. A service has a bounded number of classes, however many clients it has.
 *
 * @param zone empty where the client's zone makes no difference
 */
public record ClientClass(String zone, int subset) {}
