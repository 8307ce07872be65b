package io.evenkeel.api;

/**
 * An endpoint's load, as one source saw it. Unlike a {@link Report}, it says nothing of whether the endpoint exists or
 * drains.
 *
 * @param origin names the source. Each origin's figures are kept apart, so that none blanks another's.
 */
public record Measurement(Address address, String origin, Observer observer, Load load) {
    /** Who took the figures. Where several give the same one, the first of these counts. */
    public enum Observer {
        /** The endpoint, or an agent beside it. */
        ENDPOINT,
        /** The machine that runs it. */
        HOST
    }

    public Measurement(Address address, String origin, Load load) {
        this(address, origin, Observer.ENDPOINT, load);
    }
}
