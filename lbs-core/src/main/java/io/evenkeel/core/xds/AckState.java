package io.evenkeel.core.xds;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * One subscription's exchange of responses and answers: the version that the client was sent, whether it has answered, and
 * what it accepted or refused. Versions are kept in parts, since the collector rescans every old object that is given a new one, and for ten
 * thousand streams that made its pauses five times as long.
 */
final class AckState {
    /** Null until the client has a version. */
    private @Nullable String store;

    private long revision;
    private @Nullable String acceptedStore;
    private long acceptedRevision;
    /** Whether the version is the client's word, from another stream. */
    private boolean resuming;
    /** The digest of all that it kept from that stream, until the first answer. */
    private @Nullable Long keptSet;

    private long nonce;
    private boolean unanswered;
    /** It stands until no resource is refused: accepting other names says nothing about those. */
    private @Nullable String refusal;

    private int refusedCount;

    /** Notes a version that the client kept from an earlier stream. */
    void resumesFrom(XdsVersion held) {
        set(orLater(held));
        resuming = true;
    }

    void keptSet(long digest) {
        keptSet = digest;
    }

    boolean hasKeptSet() {
        return keptSet != null;
    }

    /** Whether the client kept exactly this set from an earlier stream. If so, that counts as its acknowledgement. */
    boolean confirmsSet(long digest, Catalog catalog) {
        boolean same = keptSet != null && keptSet == digest && catalog.isOf(store);
        keptSet = null;
        if (same) {
            accept();
            resuming = false;
        }
        return same;
    }

    /**
     * Records a response, and returns its version: that of the newest table the client then holds. The catalog's own
     * version would make a client look ahead of another worker over changes that it never saw.
     *
     * @param newest of the tables in the response, if it has any
     */
    XdsVersion sent(long responseNonce, @Nullable XdsVersion newest, Catalog catalog) {
        nonce = responseNonce;
        unanswered = true;
        if (!catalog.isOf(store)) {
            set(new XdsVersion(catalog.version().identity(), 0));
        }
        XdsVersion version = newest == null ? new XdsVersion(catalog.version().identity(), revision) : orLater(newest);
        set(version);
        keptSet = null;
        resuming = false;
        return version;
    }

    boolean isUnanswered() {
        return unanswered;
    }

    /** Whether this is the nonce of the unanswered response. */
    boolean awaits(long responseNonce) {
        return unanswered && responseNonce == nonce;
    }

    /** Takes an ACK or, with a reason, a NACK. Returns false if the nonce is not that of the unanswered response. */
    boolean answered(long responseNonce, @Nullable String reason, Collection<ResourceState> resources) {
        if (!awaits(responseNonce)) {
            return false;
        }
        unanswered = false;
        if (reason != null || refusedCount > 0) {
            resources.stream()
                    .filter(state -> state.sentIn == nonce)
                    .forEach(state -> setRefused(state, reason != null));
        }
        if (reason != null) {
            refusal = reason;
        } else if (refusedCount == 0) {
            refusal = null;
            accept();
        }
        return true;
    }

    @Nullable
    String refusal() {
        return refusal;
    }

    void setRefused(ResourceState state, boolean refused) {
        if (state.refused != refused) {
            state.refused = refused;
            refusedCount += refused ? 1 : -1;
            refusal = refusedCount == 0 ? null : refusal;
        }
    }

    @SuppressWarnings("ReferenceEquality") // Only to spare a store.
    private void accept() {
        if (acceptedStore != store) {
            acceptedStore = store;
        }
        acceptedRevision = revision;
    }

    boolean hasAccepted(long wanted, Catalog catalog) {
        return catalog.isOf(acceptedStore) && acceptedRevision >= wanted;
    }

    @Nullable
    XdsVersion accepted() {
        return acceptedStore == null ? null : new XdsVersion(acceptedStore, acceptedRevision);
    }

    /** Whether the client has seen tables that this worker has not. Nothing is sent until it has. */
    boolean isAheadOf(Catalog catalog) {
        return resuming && catalog.isOf(store) && revision > catalog.version().revision();
    }

    boolean isFromAnotherStore(Catalog catalog) {
        return store != null && !catalog.isOf(store);
    }

    /** Forgets a version that the store has lost, as when it was restored from a backup. */
    void rewind(long storeRevision) {
        if (resuming && revision > storeRevision) {
            store = null;
        }
    }

    private XdsVersion orLater(XdsVersion other) {
        return other.identity().equals(store) && revision > other.revision()
                ? new XdsVersion(other.identity(), revision)
                : other;
    }

    @SuppressWarnings("ReferenceEquality") // Only to spare a store.
    private void set(XdsVersion version) {
        if (store != version.identity()) {
            store = version.identity();
        }
        revision = version.revision();
    }
}
