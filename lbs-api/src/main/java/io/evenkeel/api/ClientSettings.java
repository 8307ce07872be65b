package io.evenkeel.api;

/**
 * The part of a service's settings that shapes what clients are sent. It travels in the routing table, so that the read
 * side follows one source with one version.
 */
public record ClientSettings(Picker picker) {
    public static final ClientSettings DEFAULTS = new ClientSettings(Picker.WEIGHTED);

    /** How a client chooses an endpoint for a request. */
    public enum Picker {
        /** In proportion to the weights. */
        WEIGHTED,
        /** By weight and by the client's own requests in flight. */
        P2C
    }
}
