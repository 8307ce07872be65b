package io.evenkeel.core.xds;

/**
 * What one client has of one resource. It exists while the client asks for the name, holds it, or may be due it. Guarded
 * by its stream's lock.
 */
final class ResourceState {
    final String name;
    /** Asked for by name, and not only by the wildcard. */
    boolean named;
    /** It may have changed since it was last compared with the catalog. */
    boolean stale;
    /** It gets an answer even if that tells the client nothing new. */
    boolean mustAnswer;
    /** The client refused it, and has accepted no later version. */
    boolean refused;
    /** The nonce of the last response that carried it. */
    long sentIn;

    /** Whether the client has a resource of this name. The digests are of that. */
    private boolean held;

    private long digest;
    private long digestWithoutWeights;
    /** False for what the client kept from an earlier stream. */
    private boolean sentHere;
    /** The catalog's revision when it was last brought up to date. */
    private long currentAt;
    /** The previous {@link #currentAt}, which stands while its response is unanswered. */
    private long earlierAt;

    ResourceState(String name) {
        this.name = name;
    }

    boolean isHeld() {
        return held;
    }

    boolean wasSentHere() {
        return sentHere;
    }

    boolean holds(EncodedResource resource) {
        return held && resource.digest() == digest;
    }

    boolean differsOnlyInWeights(EncodedResource resource) {
        return held && resource.digest() != digest && resource.digestWithoutWeights() == digestWithoutWeights;
    }

    /** The revision of the catalog that the client has answered for. */
    long answeredAt(AckState acks) {
        return acks.awaits(sentIn) ? earlierAt : currentAt;
    }

    void keptFromEarlierStream(long keptDigest) {
        held = true;
        sentHere = false;
        mustAnswer = false;
        digest = keptDigest;
        digestWithoutWeights = keptDigest;
    }

    void sent(EncodedResource resource) {
        held = true;
        sentHere = true;
        digest = resource.digest();
        digestWithoutWeights = resource.digestWithoutWeights();
    }

    void deleted() {
        held = false;
        sentHere = false;
    }

    void upToDateAt(long revision) {
        stale = false;
        mustAnswer = false;
        earlierAt = currentAt;
        currentAt = revision;
    }

    /** Revisions of another store say nothing of this one. */
    void forgetRevision() {
        currentAt = 0;
    }
}
