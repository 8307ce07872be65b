package io.evenkeel.db.etcd;

import com.google.common.util.concurrent.ListenableFuture;
import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.LeaseGrantRequest;
import io.etcd.jetcd.api.LeaseGrpc;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** The store on etcd. Keys, revisions, transactions and leases are etcd's own. */
public final class EtcdStore implements Store {
    private static final long NO_LEASE = 0;

    private final String prefix;
    private final EtcdClient client;
    private final StoreWarnings warnings = new StoreWarnings();
    private final Loop quotaGuard;

    public EtcdStore(StoreAddress address, StoreOptions options) {
        prefix = address.prefix();
        client = new EtcdClient(address.members(), options);
        quotaGuard = new Loop("etcd-quota", new QuotaGuard(client, prefix, options, this::revision, warnings));
    }

    @Override
    public Map<StoreKey, Entry> get(Collection<StoreKey> keys) {
        List<StoreKey> asked = List.copyOf(keys);
        List<RangeResponse> answers = ranges(asked);
        Map<StoreKey, Entry> found = new HashMap<>();
        for (int i = 0; i < asked.size(); i++) {
            if (answers.get(i).getKvsCount() > 0) {
                found.put(asked.get(i), EtcdDirectory.entry(answers.get(i).getKvs(0)));
            }
        }
        return found;
    }

    /** In parallel rather than in one transaction, which an etcd that is over its quota may refuse. */
    private List<RangeResponse> ranges(List<StoreKey> keys) {
        return client.retrying((channel, deadline) -> {
            KVGrpc.KVFutureStub kv = KVGrpc.newFutureStub(channel).withDeadline(deadline);
            List<ListenableFuture<RangeResponse>> asked = keys.stream()
                    .map(key -> kv.range(
                            RangeRequest.newBuilder().setKey(bytes(key)).build()))
                    .toList();
            // Futures.allAsList would log every failure after the first, with its stack.
            List<RangeResponse> answers = new ArrayList<>();
            for (ListenableFuture<RangeResponse> answer : asked) {
                answers.add(answer.get());
            }
            return answers;
        });
    }

    @Override
    public List<String> names(String directory) {
        return List.copyOf(directory(directory).withoutValues().content().put().keySet());
    }

    @Override
    public Delta list(String directory) {
        return directory(directory).withValues().content();
    }

    @Override
    public OptionalLong commit(Transaction transaction) {
        return commit(transaction, NO_LEASE);
    }

    private OptionalLong commit(Transaction transaction, long lease) {
        TxnRequest.Builder request = TxnRequest.newBuilder();
        transaction.checks().forEach(check -> request.addCompare(compare(check)));
        transaction.put().forEach((name, value) -> request.addSuccess(put(transaction.key(name), value, lease)));
        for (String name : transaction.delete()) {
            request.addSuccessBuilder()
                    .setRequestDeleteRange(DeleteRangeRequest.newBuilder().setKey(bytes(transaction.key(name))));
        }
        request.addSuccess(put(transaction.key(StoreKey.CLOCK), ByteString.EMPTY, NO_LEASE));
        TxnResponse response = client.once(
                (channel, deadline) ->
                        KVGrpc.newBlockingStub(channel).withDeadline(deadline).txn(request.build()),
                TIMEOUT);
        return response.getSucceeded() ? OptionalLong.of(response.getHeader().getRevision()) : OptionalLong.empty();
    }

    /** A key that does not exist compares as if its revision were 0. */
    private Compare compare(Check check) {
        return Compare.newBuilder()
                .setKey(bytes(check.key()))
                .setTarget(Compare.CompareTarget.MOD)
                .setResult(check instanceof Check.Present ? Compare.CompareResult.GREATER : Compare.CompareResult.EQUAL)
                .setModRevision(check instanceof Check.AtRevision at ? at.revision() : 0)
                .build();
    }

    private RequestOp put(StoreKey key, ByteString value, long lease) {
        return RequestOp.newBuilder()
                .setRequestPut(PutRequest.newBuilder()
                        .setKey(bytes(key))
                        .setValue(value)
                        .setLease(lease))
                .build();
    }

    @Override
    public Feed watch(String directory) {
        return new EtcdFeed(directory(directory));
    }

    @Override
    public Lease register(StoreKey key, ByteString value) {
        LeaseGrantRequest grant =
                LeaseGrantRequest.newBuilder().setTTL(LEASE.toSeconds()).build();
        long id = client.retrying((channel, deadline) -> LeaseGrpc.newBlockingStub(channel)
                        .withDeadline(deadline)
                        .leaseGrant(grant))
                .getID();
        try {
            return new EtcdLease(
                    client, id, commit(Transaction.put(key, value), id).orElseThrow());
        } catch (StoreUnavailableException e) {
            // The key may have been made all the same, and would own services until it expired.
            new EtcdLease(client, id, 0).close();
            throw e;
        }
    }

    @Override
    public long revision() {
        // Every answer carries the revision, so any key that we may read will do.
        return ranges(List.of(StoreKey.clockOf("meta"))).get(0).getHeader().getRevision();
    }

    @Override
    public StoreWarnings warnings() {
        return warnings;
    }

    @Override
    public void close() {
        quotaGuard.close();
        client.close();
    }

    private EtcdDirectory directory(String directory) {
        return new EtcdDirectory(client, prefix + "/" + directory);
    }

    private ByteString bytes(StoreKey key) {
        return ByteString.copyFromUtf8(prefix + "/" + key);
    }
}
