package io.evenkeel.api;

import java.util.List;

/**
 * An endpoint's load, as one source saw it. Unlike a {@link Report}, it says nothing of whether the endpoint exists or
 * drains.
 *
 * @param origin names the source. Each origin's figures are kept apart, so that none blanks another's.
 * @param calls what became of each client's calls since the last measurement; empty unless clients are the observer
 * @param restarted whether the source has seen that another process now has the address
 */
public record Measurement(
        Address address, String origin, Observer observer, Load load, List<Calls> calls, boolean restarted) {
    /** The origin of what {@link Observer#CLIENTS} see. */
    public static final String CLIENTS_ORIGIN = "clients";

    /** Who took the figures. Where several give the same one, the first of these counts. */
    public enum Observer {
        /** The endpoint, or an agent beside it. */
        ENDPOINT,
        /** The machine that runs it. */
        HOST,
        /** Its callers. Any may be wrong, and not all report, so their sums are never taken for its whole load. */
        CLIENTS
    }

    public Measurement {
        calls = List.copyOf(calls);
    }

    public Measurement(Address address, String origin, Observer observer, Load load, List<Calls> calls) {
        this(address, origin, observer, load, calls, false);
    }

    public Measurement(Address address, String origin, Observer observer, Load load) {
        this(address, origin, observer, load, List.of());
    }

    public Measurement(Address address, String origin, Load load) {
        this(address, origin, Observer.ENDPOINT, load);
    }

    public static Measurement ofRestart(Address address, String origin) {
        return new Measurement(address, origin, Observer.ENDPOINT, Load.NONE, List.of(), true);
    }
}
