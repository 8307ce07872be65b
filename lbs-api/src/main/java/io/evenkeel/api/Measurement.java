package io.evenkeel.api;

/**
 * An endpoint's load, as one source saw it. Unlike a {@link Report}, it says nothing of whether the endpoint exists or
 * drains.
 *
 * @param origin names the source. Each origin's figures are kept apart, so that none blanks another's.
 */
public record Measurement(Address address, String origin, Load load) {}
