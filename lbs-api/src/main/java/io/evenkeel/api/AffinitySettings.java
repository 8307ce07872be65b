package io.evenkeel.api;

/**
 * What makes requests go to the same endpoint.
 *
 * @param name of the header, in lower case, or of the cookie; otherwise empty
 * @param spilling whether clients send a key elsewhere while its endpoint is crowded. No file says this: an owner puts it in the
 *     routing table for as long as a key is too hot for one endpoint.
 */
public record AffinitySettings(KeySource key, String name, Hash hash, boolean spilling) {
    /** Where in its cluster's metadata Envoy's listener finds that it is to read prompts. */
    public static final String PROMPT_METADATA = "prompt";

    /** Under this name in a request's filter state, the listener leaves the key of its prompt. */
    public static final String PROMPT_KEY = "evenkeel.prompt";

    /** The most that an endpoint may have in flight while a hot key spills, in percent of its weight's share. */
    public static final int HOT_KEY_BOUND = 150;

    /** A prompt that spills is only computed again, whereas one that waits behind others is late. So this bound always holds. */
    private static final int PROMPT_BOUND = 200;

    public enum KeySource {
        HEADER,
        COOKIE,
        SOURCE_IP,
        PROMPT
    }

    /** How Envoy and the client library map keys to endpoints. Stock gRPC has only the ring. */
    public enum Hash {
        MAGLEV,
        RING
    }

    public static AffinitySettings by(KeySource key, String name) {
        return new AffinitySettings(key, name, Hash.MAGLEV, false);
    }

    public AffinitySettings withSpilling(boolean changed) {
        return new AffinitySettings(key, name, hash, changed);
    }

    /** The most that an endpoint may have of a client's requests in flight, in percent of its weight's share; 0 for no limit. */
    public int loadBound() {
        return key == KeySource.PROMPT ? PROMPT_BOUND : spilling ? HOT_KEY_BOUND : 0;
    }
}
