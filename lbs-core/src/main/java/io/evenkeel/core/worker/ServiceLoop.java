package io.evenkeel.core.worker;

import io.evenkeel.api.Address;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.control.Round;
import io.evenkeel.core.worker.WorkerMeters.Write;
import io.evenkeel.db.Fence;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.Takeover;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives one service's {@link Draft} its clock and its store: decide, write, and only then decide again. While a table is
 * not stored no round runs, since clients do not have it and the controllers would wind up.
 *
 * <p>The loop's monitor guards all of its state. It is never held during a write.
 */
final class ServiceLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceLoop.class);

    private final String service;
    private final Workshop shop;
    private final WorkerMeters meters;
    private final BiConsumer<String, ServiceLoop> onRetired;
    private final Alarm alarm;
    private final Notice holding;
    private final Notice writeTrouble;
    private final Logbook logbook;

    private Fence fence;
    private ServiceInputs inputs;
    private Draft draft;
    private @Nullable RoutingTable stored;
    private long revision;
    private long awaitsReportsUntil;
    private boolean writing;
    private Runnable afterWrite = () -> {};
    private boolean stopped;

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
            Workshop shop,
            WorkerMeters meters,
            BiConsumer<String, ServiceLoop> onRetired) {
        this.service = inputs.service();
        this.inputs = inputs;
        this.fence = fence;
        this.shop = shop;
        this.meters = meters;
        this.onRetired = onRetired;
        alarm = new Alarm(shop, this::ring);
        holding = new Notice(service);
        writeTrouble = new Notice(service);
        logbook = new Logbook(shop.clock());
        awaitsReportsUntil = shop.clock().getAsLong();
        draft = startFrom(last);
    }

    /** Returns false, having taken none, if the loop has stopped. */
    synchronized boolean accept(List<Report> reports) {
        long now = shop.clock().getAsLong();
        change(() -> reports.forEach(report -> meters.report(draft.report(report, now))));
        return !stopped;
    }

    synchronized void configure(ServiceInputs next) {
        inputs = next;
        change(() -> draft.configure(next));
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
        awaitsReportsUntil =
                shop.clock().getAsLong() + draft.config().expireAfter().toNanos();
        change(() -> stored = null);
    }

    synchronized ServiceStatus status() {
        return draft.status();
    }

    synchronized Optional<Explanation> explain(Address address) {
        return draft.explain(address);
    }

    Logbook logbook() {
        return logbook;
    }

    synchronized void stop() {
        if (!stopped) {
            stopped = true;
            draft.close();
            alarm.clear();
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
                .setCheckpoint(draft.checkpoint())
                .build();
    }

    /** Call before {@link #configure}. It is ignored if someone has written the table since. */
    synchronized void carryOnFrom(Takeover.Service checkpoint) {
        if (checkpoint.getRevision() == revision && !draft.resume(checkpoint.getCheckpoint())) {
            LOG.info("{}: its checkpoint is from another release; carrying on from the published table", service);
        }
    }

    private Draft startFrom(@Nullable Stored<RoutingTable> last) {
        RoutingTable table = last == null ? null : last.value();
        revision = last == null ? 0 : last.revision();
        stored = revision == 0 ? null : table;
        return new Draft(inputs, table, shop, this::change);
    }

    private void restart(@Nullable Stored<RoutingTable> last) {
        draft.close();
        draft = startFrom(last);
        configure(inputs);
    }

    private synchronized void change(Runnable change) {
        if (!stopped) {
            change.run();
            arm();
        }
    }

    private void arm() {
        if (!writing && !stopped) {
            alarm.ringWithin(
                    isUnwritten() ? Duration.ZERO : draft.untilDue(shop.clock().getAsLong()));
        }
    }

    @SuppressWarnings("ReferenceEquality") // The draft returns the same object until there is something to write.
    private boolean isUnwritten() {
        return draft.table() != null && draft.table() != stored;
    }

    private synchronized void ring() {
        alarm.clear();
        if (stopped || writing) {
            return;
        }
        if (!isUnwritten() && draft.untilDue(shop.clock().getAsLong()).isZero()) {
            try {
                round();
            } catch (RuntimeException e) {
                LOG.error("{}: a round failed; starting again from the published table", service, e);
                pause(draft.config().interval());
                restart(stored == null ? null : new Stored<>(stored, revision));
                return;
            }
            if (hasNothingLeft()) {
                write(null);
                return;
            }
        }
        if (isUnwritten()) {
            write(draft.table());
        }
        arm();
    }

    /** No file, no opt-in and no endpoint. */
    private boolean hasNothingLeft() {
        if (inputs.file() != null || draft.isOptedIn()) {
            return false;
        }
        RoutingTable table = draft.table();
        return table == null
                ? shop.clock().getAsLong() - awaitsReportsUntil >= 0
                : table.endpoints().isEmpty();
    }

    private void round() {
        long start = shop.clock().getAsLong();
        Round round = draft.round(start);
        meters.round(round.outcome(), alarm.lateness(start), shop.clock().getAsLong() - start);
        logbook.round(round, draft::summary);
        if (!round.faults().isEmpty()) {
            holding.raise(String.join("; ", round.faults()));
        } else if (round.outcome() == Round.Outcome.SKIPPED) {
            holding.raise("too many endpoints are silent, so weights are frozen");
        } else if (round.outcome() != Round.Outcome.REFRESHED) {
            holding.clear("rounds run again");
        }
    }

    /** A null table is deleted. */
    private void write(@Nullable RoutingTable table) {
        writing = true;
        logbook.writing();
        TableWriter writer = new TableWriter(shop.tables(), service, fence, revision);
        shop.writes().execute(() -> {
            if (written(table, writer.write(table))) {
                onRetired.accept(service, this);
            }
        });
    }

    /** Returns whether the loop has retired. */
    private synchronized boolean written(@Nullable RoutingTable table, TableWriter.Result result) {
        writing = false;
        notifyAll();
        logbook.written(result);
        if (result instanceof TableWriter.Retry retry) {
            meters.write(retry.trouble() == null ? Write.FENCED : Write.FAILED);
            if (retry.trouble() != null) {
                writeTrouble.raise("cannot store the routing table, so clients keep the last one: " + retry.trouble());
            }
            pause(retry.after());
            return false;
        }
        writeTrouble.clear("the routing table is stored again");
        Runnable observation = afterWrite;
        afterWrite = () -> {};
        if (result instanceof TableWriter.Written done) {
            meters.write(Write.WRITTEN);
            stored = table;
            revision = done.revision();
            if (table == null) {
                stop();
                return true;
            }
        } else if (result instanceof TableWriter.Overtaken overtaken) {
            meters.write(Write.OVERTAKEN);
            restart(overtaken.current());
        }
        change(observation);
        return false;
    }

    /** Counts as writing, so that no report hurries the next attempt. */
    private void pause(Duration time) {
        writing = true;
        var unused = shop.rounds().schedule(this::resume, time.toNanos(), TimeUnit.NANOSECONDS);
    }

    private synchronized void resume() {
        writing = false;
        notifyAll();
        arm();
    }
}
