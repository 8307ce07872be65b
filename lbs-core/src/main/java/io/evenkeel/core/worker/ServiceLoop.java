package io.evenkeel.core.worker;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.control.affinity.MovedKeys;
import io.evenkeel.core.capacity.ServiceCapacity;
import io.evenkeel.core.squeeze.SqueezeRunner;
import io.evenkeel.core.trouble.ServiceTroubles;
import io.evenkeel.core.worker.WorkerMeters.WriteOutcome;
import io.evenkeel.db.Fence;
import io.evenkeel.db.RemovalRequests;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.SqueezeRequest;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives one service's {@link TableBuilder} its clock and its store: decide, write, and only then decide again. While a table is
 * not stored no round runs, since clients do not have it and the controllers would wind up.
 *
 * <p>The loop's monitor guards all of its state. It is never held during a write.
 */
final class ServiceLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceLoop.class);

    private static final int SETTLING_ROUNDS = 3;

    /** A file may well be written before its servers are started. */
    private static final Duration FIRST_REPORT = Duration.ofMinutes(5);

    private final String service;
    private final WorkerContext context;
    private final WorkerMeters meters;
    private final BiConsumer<String, ServiceLoop> onRetired;
    private final LoopTimer timer;

    private final HealthRecorder recorder;
    private final ServiceCapacity capacity;
    private final Abandonment abandonment;
    private final SqueezeRunner squeezes;
    private final MovedKeys movedKeys;
    private final long startedAt;

    private Fence fence;
    private ServiceInputs inputs;
    private TableBuilder builder;
    private @Nullable RoutingTable stored;
    private long revision;

    /** That of the first table that this loop took over or wrote; 0 until then. */
    private long firstRevision;

    private long awaitsReportsUntil;
    private long dueRounds;
    private boolean writing;
    private boolean deleting;
    private Runnable afterWrite = () -> {};
    private boolean stopped;

    private boolean abandoned;
    private @Nullable Stored<Long> removalRequest;

    /**
     * Call {@link #configure} next.
     *
     * @param last at revision 0 if it is from a store that has since been wiped
     * @param onRetired run, without the monitor, once the service has nothing left and its table is deleted
     */
    ServiceLoop(
            ServiceInputs inputs,
            @Nullable Stored<RoutingTable> last,
            Fence fence,
            WorkerContext context,
            WorkerMeters meters,
            HealthRecorder recorder,
            ServiceCapacity capacity,
            BiConsumer<String, ServiceLoop> onRetired) {
        this.service = inputs.service();
        this.inputs = inputs;
        this.fence = fence;
        this.context = context;
        this.meters = meters;
        this.onRetired = onRetired;
        timer = new LoopTimer(context, this::onTimer);
        this.recorder = recorder;
        this.capacity = capacity;
        movedKeys = new MovedKeys(context.datacenter());
        startedAt = now();
        abandonment = new Abandonment(now());
        awaitsReportsUntil = now();
        builder = startFrom(last);
        squeezes = new SqueezeRunner(new SqueezedService(() -> builder, recorder), now());
        squeezes.restart(builder.table(), now());
    }

    /** Returns false, having taken none, if the loop has stopped or is about to. */
    synchronized boolean accept(List<Report> reports) {
        if (deleting) {
            return false;
        }
        long now = now();
        abandonment.reported(now);
        abandoned = false;
        change(() -> reports.forEach(report -> meters.report(builder.balancer().report(report, now))));
        return !stopped;
    }

    synchronized void configure(ServiceInputs next) {
        inputs = next;
        abandoned = false;
        change(() -> builder.configure(next));
    }

    synchronized void renew(Fence next) {
        fence = next;
    }

    /**
     * Takes note of what the store held at a revision. A change that this loop did not make is the previous owner's last
     * write, or an operator's deletion, and the loop starts again from it.
     */
    synchronized void observe(@Nullable Stored<RoutingTable> table, long at) {
        if (writing) {
            // This may be the write's own echo, which only the write's revision will tell.
            afterWrite = () -> observe(table, at);
        } else if (at > revision && (table != null || revision != 0)) {
            restart(table);
        }
    }

    /** Has the table written again, because the stored one cannot be read; or deleted, if no endpoint reports in time. */
    synchronized void rewrite() {
        awaitsReportsUntil = now() + builder.config().expireAfter().toNanos();
        change(() -> stored = null);
    }

    /** Takes an operator's request to delete the table, or with null its withdrawal. */
    synchronized void requestRemoval(@Nullable Stored<Long> request) {
        change(() -> removalRequest = request);
    }

    /** Takes an operator's request for a squeeze test, its renewal, or with null its withdrawal. */
    synchronized void requestSqueeze(@Nullable SqueezeRequest request) {
        change(() -> squeezes.request(request, now()));
    }

    synchronized SqueezeOffer offerSqueeze(Optional<Address> address) {
        return squeezes.offer(address);
    }

    synchronized SqueezeReport squeezeReport() {
        return squeezes.report();
    }

    /** Whether {@link #followed} would make any difference. */
    synchronized boolean dependsOnClients() {
        return !builder.isDeclared() && (!builder.hadClients() || abandonment.isQuiet(now()));
    }

    /** Takes what the workers have just said of the service's clients. */
    synchronized void followed(Following following) {
        RoutingTable table = builder.table();
        if (table == null || builder.isDeclared()) {
            return;
        }
        if (following == Following.BY_NAME || following == Following.WITH_ALL_SERVICES) {
            change(builder::sawClients);
        }
        boolean serves = table.endpoints().stream().anyMatch(endpoint -> endpoint.weight() > 0);
        change(() -> abandoned = abandonment.isAbandoned(following, serves, builder.hadClients(), now()));
    }

    synchronized ServiceStatus status() {
        return builder.balancer().status(now());
    }

    /** What only the loop knows. Its recorder has the rest. */
    synchronized ServiceDetail detail() {
        Balancer balancer = builder.balancer();
        List<SourceStatus> sources = stopped ? List.of() : builder.sources();
        return ServiceDetail.newBuilder()
                .setLoads(StatusProtos.loads(status()))
                .setCapacity(capacity.status())
                .addAllFigures(FigureSources.of(builder.config(), balancer::origins, sources))
                .addAllSources(Lists.transform(sources, FigureSources::describe))
                .build();
    }

    synchronized DatacenterLoad load() {
        return builder.overflow().load(builder.balancer(), now());
    }

    synchronized Optional<Explanation> explain(Address address) {
        return builder.balancer().explain(address, now());
    }

    HealthRecorder recorder() {
        return recorder;
    }

    synchronized void stop() {
        if (!stopped) {
            stopped = true;
            builder.close();
            timer.cancel();
        }
    }

    /** Waits, until this {@link System#nanoTime} at most, to learn the revision of a write under way. */
    synchronized void awaitWrite(long deadline) throws InterruptedException {
        while (writing && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    /** Every report that was accepted is in the result. */
    synchronized Takeover.Service stopAtCheckpoint() {
        stop();
        return Takeover.Service.newBuilder()
                .setName(service)
                .setRevision(revision)
                .setCheckpoint(builder.balancer().checkpoint(now()))
                .build();
    }

    /** Call before {@link #configure}. It is ignored if someone has written the table since. */
    synchronized void restore(Takeover.Service checkpoint) {
        if (checkpoint.getRevision() == revision && !builder.resume(checkpoint.getCheckpoint())) {
            LOG.info("{}: its checkpoint is from another release; carrying on from the published table", service);
        }
    }

    private TableBuilder startFrom(@Nullable Stored<RoutingTable> last) {
        RoutingTable table = last == null ? null : last.value();
        revision = last == null ? 0 : last.revision();
        firstRevision = firstRevision == 0 ? revision : firstRevision;
        stored = revision == 0 ? null : table;
        return new TableBuilder(inputs, table, context, meters, this::change);
    }

    private void restart(@Nullable Stored<RoutingTable> last) {
        builder.close();
        builder = startFrom(last);
        squeezes.restart(builder.table(), now());
        configure(inputs);
    }

    private synchronized void change(Runnable change) {
        if (!stopped) {
            change.run();
            schedule();
        }
    }

    private void schedule() {
        if (!writing && !stopped) {
            timer.runWithin(isUnwritten() || isToBeRemoved() ? Duration.ZERO : builder.untilDue(now()));
        }
    }

    @SuppressWarnings("ReferenceEquality") // The builder returns the same object until there is something to write.
    private boolean isUnwritten() {
        return builder.table() != null && builder.table() != stored;
    }

    private synchronized void onTimer() {
        timer.cancel();
        if (stopped || writing) {
            return;
        }
        if (isToBeRemoved()) {
            write(null);
            return;
        }
        if (!isUnwritten() && builder.untilDue(now()).isZero()) {
            try {
                round();
            } catch (RuntimeException e) {
                LOG.error("{}: a round failed; starting again from the published table", service, e);
                pause(builder.config().interval());
                restart(stored == null ? null : new Stored<>(stored, revision));
                return;
            }
            if (hasNothingLeft()) {
                write(null);
                return;
            }
        }
        if (isUnwritten()) {
            write(builder.table());
        }
        schedule();
    }

    /** One that its endpoints have left stays until it is abandoned, so that it is seen to be empty. */
    private boolean hasNothingLeft() {
        return builder.table() == null
                ? !builder.isDeclared() && now() - awaitsReportsUntil >= 0
                : builder.isWithdrawn();
    }

    private boolean isToBeRemoved() {
        return abandoned || isRequested();
    }

    /** A request that is older than this loop's first table has been passed over, and may have waited for long. */
    private boolean isRequested() {
        if (removalRequest == null) {
            return false;
        }
        return removalRequest.value() == RemovalRequests.FORCED
                ? firstRevision != 0 && firstRevision < removalRequest.revision()
                : removalRequest.value() == revision;
    }

    private void round() {
        long start = now();
        Round round = builder.round(start);
        meters.round(round.outcome(), timer.lateness(start), now() - start);
        boolean due = round.outcome() != Round.Outcome.REFRESHED;
        if (due) {
            ServiceStatus summary = builder.balancer().summary(now());
            recorder.round(
                    round,
                    summary,
                    builder.balancer().review(summary, start),
                    builder.balancer().split(),
                    builder.overflow().status());
        }
        dueRounds += due ? 1 : 0;
        recorder.table(builder.table(), troubles());
        if (due) {
            squeezes.round(start);
            // Afterwards, so that whoever sees a test end also sees its limit.
            capacity.round(builder.balancer().capacity(), builder.config().interval(), start);
        }
    }

    private List<Trouble> troubles() {
        List<Trouble> troubles = new ArrayList<>(builder.troubles());
        troubles.addAll(ServiceTroubles.ofHotKeys(builder.balancer().hotKeys()));
        RoutingTable table = builder.table();
        // Sources need a moment to speak, and until then nothing is known to be missing.
        boolean settled = dueRounds >= SETTLING_ROUNDS;
        if (table != null) {
            troubles.addAll(ServiceTroubles.ofTable(table));
        } else if (builder.config().hasList() ? settled : now() - startedAt >= FIRST_REPORT.toNanos()) {
            troubles.add(ServiceTroubles.neverFilled(builder.config().hasList()));
        }
        boolean blind =
                settled && builder.balancer().usesLoad() && !recorder.review().measured();
        troubles.addAll(ServiceTroubles.ofSources(builder.sources(), blind));
        return troubles;
    }

    /** A null table is deleted. */
    private void write(@Nullable RoutingTable table) {
        writing = true;
        deleting = table == null;
        recorder.writing();
        if (deleting) {
            builder.retire();
        }
        TableWriter writer = new TableWriter(context.tables(), service, fence, revision);
        context.writes().execute(() -> {
            if (written(table, writer.write(table))) {
                onRetired.accept(service, this);
            }
        });
    }

    /** Returns whether the loop has retired. */
    private synchronized boolean written(@Nullable RoutingTable table, TableWriter.WriteResult result) {
        writing = false;
        deleting = false;
        notifyAll();
        if (!stopped) {
            recorder.written(result);
        }
        if (result instanceof TableWriter.Retry retry) {
            meters.write(retry.trouble() == null ? WriteOutcome.FENCED : WriteOutcome.FAILED);

            pause(retry.after());
            return false;
        }

        Runnable observation = afterWrite;
        afterWrite = () -> {};
        if (result instanceof TableWriter.Succeeded done) {
            meters.write(WriteOutcome.WRITTEN);
            if (stored != null && table != null) {
                recorder.keysMoved(movedKeys.between(stored, table));
            }
            stored = table;
            revision = done.revision();
            firstRevision = firstRevision == 0 ? revision : firstRevision;
            if (table == null) {
                if (abandoned) {
                    meters.abandoned();
                    LOG.info(
                            "{}: removed, since it has no file, and for long has had no report and no client", service);
                }
                stop();
                return true;
            }
        } else if (result instanceof TableWriter.Overtaken overtaken) {
            meters.write(WriteOutcome.OVERTAKEN);
            restart(overtaken.current());
        }
        change(observation);
        return false;
    }

    /** Counts as writing, so that no report hurries the next attempt. */
    private void pause(Duration time) {
        writing = true;
        var unused = context.rounds().schedule(this::resume, time.toNanos(), TimeUnit.NANOSECONDS);
    }

    private synchronized void resume() {
        writing = false;
        notifyAll();
        schedule();
    }

    private long now() {
        return context.clock().getAsLong();
    }
}
