package io.evenkeel.db.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Reads the keys that start with a path and a slash. */
record EtcdDirectory(EtcdClient client, String path) {
    /** At most 64 MB of values in a page. */
    private static final int VALUES_PER_PAGE = 250;

    private static final int NAMES_PER_PAGE = 10_000;

    /** The directory as it was at one revision of the whole store. */
    record Snapshot(long storeRevision, Delta content) {}

    ByteString start() {
        return ByteString.copyFromUtf8(path + "/");
    }

    ByteString end() {
        return ByteString.copyFromUtf8(path + (char) ('/' + 1));
    }

    String name(KeyValue key) {
        return key.getKey().toStringUtf8().substring(path.length() + 1);
    }

    static Entry entry(KeyValue key) {
        return new Entry(key.getValue(), key.getModRevision());
    }

    Snapshot withValues() {
        return read(RangeRequest.newBuilder().setLimit(VALUES_PER_PAGE));
    }

    Snapshot withoutValues() {
        return read(RangeRequest.newBuilder().setLimit(NAMES_PER_PAGE).setKeysOnly(true));
    }

    private Snapshot read(RangeRequest.Builder range) {
        range.setKey(start()).setRangeEnd(end());
        Map<String, Entry> entries = new HashMap<>();
        RangeResponse page;
        do {
            page = client.retrying((channel, deadline) ->
                    KVGrpc.newBlockingStub(channel).withDeadline(deadline).range(range.build()));
            if (range.getRevision() == 0) {
                range.setRevision(page.getHeader().getRevision());
            }
            for (KeyValue key : page.getKvsList()) {
                entries.put(name(key), entry(key));
                range.setKey(key.getKey().concat(ByteString.copyFrom(new byte[1])));
            }
        } while (page.getMore());
        Entry clock = entries.remove(StoreKey.CLOCK);
        return new Snapshot(range.getRevision(), new Delta(clock == null ? 0 : clock.revision(), entries, Set.of()));
    }
}
