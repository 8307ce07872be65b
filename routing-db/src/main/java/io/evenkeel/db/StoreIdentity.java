package io.evenkeel.db;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Names one history of one store and prefix: revisions compare only within an identity. It is a hash of a key that
 * holds random bytes, so there is no content of that key which a release could fail to read.
 */
final class StoreIdentity {
    static final StoreKey KEY = new StoreKey("meta", "identity");

    private final Store store;
    private final Supplier<String> ids;

    StoreIdentity(Store store, Supplier<String> ids) {
        this.store = store;
        this.ids = ids;
    }

    static String of(Entry entry) {
        return Hashing.sha256()
                .hashBytes(entry.value().toByteArray())
                .toString()
                .substring(0, 16);
    }

    /** The present identity, which is made if there is none. */
    String read() {
        Entry entry = fetch();
        if (entry == null) {
            write(null);
            entry = fetch();
        }
        if (entry == null) {
            throw new StoreUnavailableException("the store is being wiped");
        }
        return of(entry);
    }

    /** Ends an identity whose revisions went back, unless another process already has. */
    void retire(String identity) {
        Entry entry = fetch();
        if (entry != null && of(entry).equals(identity)) {
            write(entry);
        }
    }

    private @Nullable Entry fetch() {
        return store.get(List.of(KEY)).get(KEY);
    }

    private void write(@Nullable Entry old) {
        Envelope fresh = Envelope.newBuilder()
                .setFormat(1)
                .setInline(ByteString.copyFromUtf8(ids.get()))
                .build();
        store.commit(Transaction.put(KEY, Envelopes.seal(fresh), Check.unchanged(KEY, old)));
    }
}
