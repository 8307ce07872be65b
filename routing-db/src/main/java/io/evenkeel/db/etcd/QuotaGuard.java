package io.evenkeel.db.etcd;

import io.etcd.jetcd.api.LeaseGrantRequest;
import io.etcd.jetcd.api.LeaseGrpc;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.StoreWarnings.Kind;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps us from filling etcd, which by default keeps every version of every key, and then refuses all of its users' writes.
 * It compacts where it may. Where that is not enough, it asks for the writes that can wait to stop.
 */
final class QuotaGuard implements Loop.Step {
    private static final Logger log = LoggerFactory.getLogger(QuotaGuard.class);

    private static final Duration PERIOD = Duration.ofSeconds(1);
    /** The rest of the quota is left to changes of endpoints, and to etcd's other users. */
    private static final double HOLD_ABOVE = 0.6;

    private static final double RESUME_BELOW = 0.55;
    private static final int PERIODS_PER_RECOUNT = 5;

    private final EtcdClient client;
    private final LongSupplier revision;
    private final EtcdMeter meter;
    private final Compactor compactor;
    private final boolean askedToCompact;
    private final StoreWarnings warnings;

    private long periodsHeld;

    QuotaGuard(EtcdClient client, String prefix, StoreOptions options, LongSupplier revision, StoreWarnings warnings) {
        this.client = client;
        this.revision = revision;
        this.meter = new EtcdMeter(client, options.tls());
        this.compactor = new Compactor(client, prefix, options.compactAfter());
        this.askedToCompact = options.compactAfter().isPresent();
        this.warnings = warnings;
    }

    @Override
    public void run() throws InterruptedException {
        Thread.sleep(PERIOD.toMillis());
        try {
            long current = revision.getAsLong();
            compactor.byAge(current, System.nanoTime());
            warnings.set(
                    Kind.NOT_COMPACTED,
                    askedToCompact && compactor.outcome() == Compactor.Outcome.DENIED,
                    "--store-compact-after has no effect, because " + Compactor.Outcome.DENIED.reason
                            + ". Grant it that role, or start etcd with --auto-compaction-retention in place of the flag.");
            EtcdUsage usage = meter.measure();
            compactor.bySize(current, usage);
            judge(usage);
        } catch (StoreUnavailableException e) {
            log.debug("Cannot look after etcd's quota; the last finding stands", e);
        }
    }

    private void judge(EtcdUsage usage) {
        warnings.set(
                Kind.FULL,
                usage.full(),
                "etcd is full, and takes no writes, so routing tables are stale. Run etcdctl's compact, defrag and alarm disarm.");
        boolean hold = usage.share() > (warnings.has(Kind.SHORT_OF_SPACE) ? RESUME_BELOW : HOLD_ABOVE);
        warnings.set(Kind.SHORT_OF_SPACE, hold, describe(usage));
        if (hold && ++periodsHeld % PERIODS_PER_RECOUNT == 0) {
            recount();
        }
    }

    private String describe(EtcdUsage usage) {
        String reason = compactor.outcome().reason;
        return "etcd has used " + Math.round(100 * usage.share()) + "% of its quota of " + (usage.quota() >> 20)
                + " MiB, so weights are frozen to leave it room. Endpoints, drains and settings still change. "
                + (reason.isEmpty()
                        ? "Raise its --quota-backend-bytes, or keep less history."
                        : "Evenkeel does not compact it, because " + reason
                                + ". Compact it, and start it with --auto-compaction-retention.");
    }

    /** etcd counts the pages that a compaction freed only at its next writes. A lease is a write that leaves no history. */
    private void recount() {
        client.retrying((channel, deadline) -> LeaseGrpc.newBlockingStub(channel)
                .withDeadline(deadline)
                .leaseGrant(LeaseGrantRequest.newBuilder().setTTL(1).build()));
    }
}
