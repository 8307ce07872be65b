package io.evenkeel.api;

/** Why an endpoint's load is not believed. A suspect gets no more than it had, or than an equal share. */
public enum Suspicion {
    LOAD_FELL("its load fell for no known reason, as it does when a server stalls or fails its requests"),
    UNRESPONSIVE("its load does not follow its weight"),
    NO_WORK("it did next to no work, so it gets traffic only as its load shows a recovery");

    private final String words;

    Suspicion(String words) {
        this.words = words;
    }

    /** A clause about the endpoint, for an operator. */
    public String words() {
        return words;
    }
}
