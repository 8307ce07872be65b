package io.evenkeel.control.squeeze;

/** What shows that an endpoint has reached its limit. */
public enum Sign {
    ERRORS("it fails more requests than the others"),
    QUEUE("requests queue up at it"),
    LOAD("it is fully busy"),
    CONCURRENCY("it takes no more requests at once"),
    THROUGHPUT("it serves no more requests as its weight rises");

    private final String words;

    Sign(String words) {
        this.words = words;
    }

    /** Whether requests were waiting or failing where nothing counts them. */
    boolean isIndirect() {
        return this == CONCURRENCY || this == THROUGHPUT;
    }

    /** A clause. */
    public String words() {
        return words;
    }
}
