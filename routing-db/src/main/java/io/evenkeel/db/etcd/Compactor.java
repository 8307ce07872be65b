package io.evenkeel.db.etcd;

import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notes the revision, waits, and compacts up to it. So nothing younger than the given age is ever discarded. */
record Compactor(EtcdClient client, LongSupplier revision, Duration age) implements Loop.Step {
    private static final Logger log = LoggerFactory.getLogger(Compactor.class);
    private static final Duration RETRY = Duration.ofSeconds(1);

    @Override
    public void run() throws InterruptedException {
        long noted;
        try {
            noted = revision.getAsLong();
        } catch (StoreUnavailableException e) {
            Thread.sleep(RETRY.toMillis());
            return;
        }
        Thread.sleep(age.toMillis());
        try {
            client.retrying((channel, deadline) -> KVGrpc.newBlockingStub(channel)
                    .withDeadline(deadline)
                    .compact(CompactionRequest.newBuilder().setRevision(noted).build()));
        } catch (StoreUnavailableException e) {
            // Another process being first is the usual case.
            if (!String.valueOf(e.getMessage()).contains("has been compacted")
                    && !Thread.currentThread().isInterrupted()) {
                log.warn("Cannot compact etcd: {}", e.getMessage());
            }
        }
    }
}
