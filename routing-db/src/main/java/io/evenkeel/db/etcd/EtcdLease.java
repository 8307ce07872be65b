package io.evenkeel.db.etcd;

import io.etcd.jetcd.api.LeaseGrpc;
import io.etcd.jetcd.api.LeaseKeepAliveRequest;
import io.etcd.jetcd.api.LeaseKeepAliveResponse;
import io.etcd.jetcd.api.LeaseRevokeRequest;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import io.grpc.CallOptions;
import io.grpc.stub.ClientCalls;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A lease that is renewed by one bounded call at a time. There is no standing stream that could stop unnoticed. */
record EtcdLease(EtcdClient client, long id, long revision) implements Store.Lease {
    private static final Logger log = LoggerFactory.getLogger(EtcdLease.class);
    private static final Duration REVOKE = Duration.ofSeconds(1);

    @Override
    public boolean renew() {
        // The method streams both ways, but one request and then the end of the stream get exactly one answer.
        LeaseKeepAliveResponse answer = client.retrying((channel, deadline) -> ClientCalls.blockingUnaryCall(
                channel,
                LeaseGrpc.getLeaseKeepAliveMethod(),
                CallOptions.DEFAULT.withDeadline(deadline),
                LeaseKeepAliveRequest.newBuilder().setID(id).build()));
        return answer.getTTL() > 0;
    }

    @Override
    public void close() {
        Loop.despiteInterrupt(this::revoke);
    }

    private void revoke() {
        try {
            client.once(
                    (channel, deadline) -> LeaseGrpc.newBlockingStub(channel)
                            .withDeadline(deadline)
                            .leaseRevoke(
                                    LeaseRevokeRequest.newBuilder().setID(id).build()),
                    REVOKE);
        } catch (StoreUnavailableException e) {
            log.debug("Lease {} is gone already, or is left to expire", id, e);
        }
    }
}
