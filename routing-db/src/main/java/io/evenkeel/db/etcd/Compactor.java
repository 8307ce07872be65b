package io.evenkeel.db.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.Optional;

/**
 * Discards etcd's history. That takes every user's, so unless the operator asked for it, it is done only where all the keys
 * are seen to be ours. Not thread-safe.
 */
final class Compactor {
    /** What Kubernetes keeps. Our watches need none: one that falls behind reads again. */
    static final Duration DEFAULT_AGE = Duration.ofMinutes(5);
    /** In an etcd of our own, history that takes this share of the quota goes before its age. */
    private static final double MAX_HISTORY_SHARE = 0.125;
    /** As a range's start it is before every key, and as its end after every key. */
    private static final ByteString UNBOUNDED = ByteString.copyFrom(new byte[1]);

    /** How the last attempt ended. Each reason completes "Evenkeel does not compact it, because". */
    enum Outcome {
        COMPACTED(""),
        SHARED("it holds keys that are not this deployment's"),
        UNSEEN("its user cannot see whether others keep keys there"),
        DENIED("etcd lets only a user with the root role compact");

        final String reason;

        Outcome(String reason) {
            this.reason = reason;
        }
    }

    private final EtcdClient client;
    private final EtcdDirectory ours;
    private final Optional<Duration> askedAge;

    private Outcome outcome = Outcome.COMPACTED;
    /** A revision, and when it was current. Nothing later is discarded for its age. */
    private long noted = Long.MAX_VALUE;

    private long notedAt;
    private long previous = Long.MAX_VALUE;
    /** The least use since the last attempt, which stands for what is not history. */
    private double leastShare;

    Compactor(EtcdClient client, String prefix, Optional<Duration> askedAge) {
        this.client = client;
        this.ours = new EtcdDirectory(client, prefix);
        this.askedAge = askedAge;
    }

    Outcome outcome() {
        return outcome;
    }

    /** Call it regularly, with the store's present revision and the time in monotonic nanoseconds. */
    void byAge(long revision, long now) {
        // A store that was wiped starts again from revision 1.
        if (noted <= revision) {
            if (now - notedAt < askedAge.orElse(DEFAULT_AGE).toNanos()) {
                return;
            }
            outcome = askedAge.isPresent() ? compact(noted) : compactIfOurs(noted);
        }
        noted = revision;
        notedAt = now;
    }

    /** Keeps what was written since the last call, which watches may still be sending. */
    void bySize(long revision, EtcdUsage usage) {
        leastShare = Math.min(leastShare, usage.share());
        if (usage.share() - leastShare > MAX_HISTORY_SHARE) {
            Outcome tried = compactIfOurs(Math.min(previous, revision));
            // What was asked for goes on by age, whoever else is there.
            outcome = askedAge.isEmpty() || tried == Outcome.DENIED ? tried : outcome;
            leastShare = usage.share();
        }
        previous = revision;
    }

    private Outcome compactIfOurs(long revision) {
        try {
            if (hasKeys(UNBOUNDED, ours.start()) || hasKeys(ours.end(), UNBOUNDED)) {
                return Outcome.SHARED;
            }
        } catch (StoreUnavailableException e) {
            if (EtcdClient.isDenied(e)) {
                return Outcome.UNSEEN;
            }
            throw e;
        }
        return compact(revision);
    }

    private boolean hasKeys(ByteString from, ByteString to) {
        RangeRequest count = RangeRequest.newBuilder()
                .setKey(from)
                .setRangeEnd(to)
                .setCountOnly(true)
                .build();
        return client.retrying((channel, deadline) -> KVGrpc.newBlockingStub(channel)
                                .withDeadline(deadline)
                                .range(count))
                        .getCount()
                > 0;
    }

    private Outcome compact(long revision) {
        try {
            client.retrying((channel, deadline) -> KVGrpc.newBlockingStub(channel)
                    .withDeadline(deadline)
                    .compact(
                            CompactionRequest.newBuilder().setRevision(revision).build()));
        } catch (StoreUnavailableException e) {
            if (EtcdClient.isDenied(e)) {
                return Outcome.DENIED;
            }
            // Another process being first is the usual case.
            if (!String.valueOf(e.getMessage()).contains("has been compacted")) {
                throw e;
            }
        }
        return Outcome.COMPACTED;
    }
}
