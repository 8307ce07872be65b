package io.evenkeel.core.status;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.Names;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.proto.v1.pools.DatacenterLoadsGrpc;
import io.evenkeel.proto.v1.pools.DatacenterQuery;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Tells other datacenters how busy a service is here. They may ask any worker, and only its owner knows. Never blocks. */
public final class DatacenterLoadService extends DatacenterLoadsGrpc.DatacenterLoadsImplBase {
    private static final int MAX_WAITING = 4096;

    private final Executor here;
    private final Semaphore waiting = new Semaphore(MAX_WAITING);
    private volatile @Nullable StatusClient workers;

    /** @param here may be kept waiting for a round */
    public DatacenterLoadService(Executor here) {
        this.here = here;
    }

    public void askThrough(StatusClient client) {
        workers = client;
    }

    @Override
    public void getLoad(DatacenterQuery query, StreamObserver<DatacenterLoad> answer) {
        StatusClient client = workers;
        GroupMember owner = client == null
                ? null
                : client.view().ownerOf(query.getService()).orElse(null);
        if (query.getService().length() > Names.MAX_LENGTH) {
            answer.onError(Status.INVALID_ARGUMENT
                    .withDescription("no service has so long a name")
                    .asException());
        } else if (client == null || owner == null) {
            answer.onError(
                    Status.UNAVAILABLE.withDescription("no worker owns it yet").asException());
        } else if (!waiting.tryAcquire()) {
            answer.onError(Status.RESOURCE_EXHAUSTED
                    .withDescription(MAX_WAITING + " questions are waiting; ask again later")
                    .asException());
        } else {
            relay(client.askLater(owner, StatusMethod.DATACENTER_LOAD, query, here), answer);
        }
    }

    private void relay(ListenableFuture<DatacenterLoad> fromOwner, StreamObserver<DatacenterLoad> answer) {
        fromOwner.addListener(waiting::release, MoreExecutors.directExecutor());
        Futures.addCallback(
                fromOwner,
                new FutureCallback<>() {
                    @Override
                    public void onSuccess(@Nullable DatacenterLoad load) {
                        answer.onNext(requireNonNull(load));
                        answer.onCompleted();
                    }

                    @Override
                    public void onFailure(Throwable cause) {
                        answer.onError(Status.UNAVAILABLE
                                .withDescription("its owner does not answer")
                                .asException());
                    }
                },
                MoreExecutors.directExecutor());
    }
}
