package io.evenkeel.core.worker;

import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.core.control.Balancer;
import io.evenkeel.core.control.Listed;
import io.evenkeel.core.control.Round;
import io.evenkeel.core.worker.WorkerMeters.Write;
import io.evenkeel.db.Fence;
import io.evenkeel.db.Stored;
import io.evenkeel.db.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives one service's {@link Balancer} its clock and its I/O: decide, write, and only then decide again. While a table
 * is not stored no round runs, since clients do not have it and the controllers would wind up.
 *
 * <p>The loop's monitor guards all of its state. It is never held during a write.
 */
final class ServiceLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceLoop.class);

    private final String service;
    private final Workshop shop;
    private final WorkerMeters meters;
    private final BiConsumer<String, ServiceLoop> onRetired;
    private final Notice holding = new Notice();
    private final Notice writeTrouble = new Notice();

    private Fence fence;
    private @Nullable ServiceConfig file;
    private Balancer balancer;
    private Subscription discovery = () -> {};
    /** Tells the current subscription's lists from those of one that was closed. */
    private int discoveries;

    private @Nullable RoutingTable wanted;
    private @Nullable RoutingTable stored;
    private long revision;
    private boolean writing;
    private Runnable afterWrite = () -> {};
    private @Nullable Future<?> alarm;
    private long alarmAt;
    private long skippedRounds;
    private boolean stopped;

    /**
     * Call {@link #start} next.
     *
     * @param file null if the service has none
     * @param last at revision 0 if it is from a store that has since been wiped
     * @param onRetired run, without the monitor, once the service has nothing left and its table is deleted
     */
    ServiceLoop(
            String service,
            @Nullable ServiceConfig file,
            @Nullable Stored<RoutingTable> last,
            Fence fence,
            Workshop shop,
            WorkerMeters meters,
            BiConsumer<String, ServiceLoop> onRetired) {
        this.service = service;
        this.file = file;
        this.fence = fence;
        this.shop = shop;
        this.meters = meters;
        this.onRetired = onRetired;
        this.balancer = carryOnFrom(last);
    }

    synchronized void start() {
        discover();
        arm();
    }

    /** Returns false, having taken none, if the loop has stopped. */
    synchronized boolean accept(List<Report> reports) {
        if (stopped) {
            return false;
        }
        long now = shop.clock().getAsLong();
        reports.forEach(report -> meters.report(balancer.report(report, now)));
        arm();
        return true;
    }

    synchronized void configure(@Nullable ServiceConfig next) {
        ServiceConfig.Discovery before = config().discovery();
        file = next;
        balancer.configure(config(), shop.clock().getAsLong());
        if (!before.equals(config().discovery())) {
            discover();
        }
        arm();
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

    /** Has the table written again, because the stored one cannot be read. */
    synchronized void rewrite() {
        stored = null;
        arm();
    }

    synchronized ServiceStatus status() {
        return balancer.status();
    }

    synchronized double skippedRounds() {
        return (double) skippedRounds;
    }

    synchronized void stop() {
        stopped = true;
        discovery.close();
        disarm();
    }

    private ServiceConfig config() {
        return file == null ? ServiceConfig.defaults(service) : file;
    }

    private Balancer carryOnFrom(@Nullable Stored<RoutingTable> last) {
        wanted = last == null ? null : last.value();
        revision = last == null ? 0 : last.revision();
        stored = revision == 0 ? null : wanted;
        return new Balancer(config(), shop.strategies(), wanted, shop.clock().getAsLong());
    }

    private void restart(@Nullable Stored<RoutingTable> last) {
        balancer = carryOnFrom(last);
        start();
    }

    private void discover() {
        discovery.close();
        int current = ++discoveries;
        if (!stopped) {
            discovery = shop.endpoints()
                    .follow(
                            service,
                            config().discovery(),
                            wanted == null ? List.of() : wanted.endpoints(),
                            found -> listed(current, found));
        }
    }

    private synchronized void listed(int subscription, List<Listed> endpoints) {
        if (subscription == discoveries) {
            balancer.list(endpoints, shop.clock().getAsLong());
            arm();
        }
    }

    private void arm() {
        if (!writing) {
            armIn(isUnwritten() ? Duration.ZERO : balancer.untilDue(shop.clock().getAsLong()));
        }
    }

    /** Only ever brings the alarm forward; one that rings early sets itself again. */
    private void armIn(Duration wait) {
        long at = shop.clock().getAsLong() + wait.toNanos();
        if (!stopped && (alarm == null || at - alarmAt < 0)) {
            disarm();
            alarmAt = at;
            alarm = shop.rounds().schedule(this::ring, wait.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private void disarm() {
        if (alarm != null) {
            alarm.cancel(false);
            alarm = null;
        }
    }

    @SuppressWarnings("ReferenceEquality") // The balancer returns the same object until there is something to write.
    private boolean isUnwritten() {
        return wanted != null && wanted != stored;
    }

    private synchronized void ring() {
        disarm();
        if (stopped || writing) {
            return;
        }
        if (!isUnwritten() && balancer.untilDue(shop.clock().getAsLong()).isZero()) {
            try {
                round();
            } catch (RuntimeException e) {
                LOG.error("{}: a round failed; starting again from the published table", service, e);
                balancer = carryOnFrom(stored == null ? null : new Stored<>(stored, revision));
                discover();
                disarm();
                armIn(config().interval());
                return;
            }
            if (file == null && (wanted == null || wanted.endpoints().isEmpty())) {
                write(null);
                return;
            }
        }
        if (isUnwritten()) {
            write(wanted);
        }
        arm();
    }

    private void round() {
        long start = shop.clock().getAsLong();
        Round round = balancer.round(start);
        meters.round(round.outcome(), shop.clock().getAsLong() - start);
        wanted = round.table() == null ? wanted : round.table();
        boolean skipped = round.outcome() == Round.Outcome.SKIPPED;
        skippedRounds += skipped ? 1 : 0;
        if (!round.faults().isEmpty()) {
            holding.raise(String.join("; ", round.faults()));
        } else if (skipped) {
            holding.raise("too many endpoints are silent, so weights are frozen");
        } else if (round.outcome() != Round.Outcome.REFRESHED) {
            holding.clear("rounds run again");
        }
    }

    private void write(@Nullable RoutingTable table) {
        writing = true;
        TableWriter writer = new TableWriter(shop.tables(), service, fence, revision);
        shop.writes().execute(() -> {
            if (written(table, writer.write(table))) {
                onRetired.accept(service, this);
            }
        });
    }

    /** Returns whether the loop has retired. */
    private synchronized boolean written(@Nullable RoutingTable table, TableWriter.Result result) {
        if (result instanceof TableWriter.Retry retry) {
            meters.write(retry.trouble() == null ? Write.FENCED : Write.FAILED);
            if (retry.trouble() != null) {
                writeTrouble.raise("cannot store the routing table, so clients keep the last one: " + retry.trouble());
            }
            // Still "writing", so that reports do not hurry the next attempt.
            if (!stopped) {
                var unused = shop.rounds().schedule(this::retry, retry.after().toNanos(), TimeUnit.NANOSECONDS);
            }
            return false;
        }
        writing = false;
        writeTrouble.clear("the routing table is stored again");
        if (result instanceof TableWriter.Overtaken overtaken) {
            meters.write(Write.OVERTAKEN);
            restart(overtaken.current());
            return false;
        }
        meters.write(Write.WRITTEN);
        stored = table;
        wanted = table;
        revision = table == null ? 0 : ((TableWriter.Written) result).revision();
        if (table == null) {
            stop();
            return true;
        }
        afterWrite.run();
        afterWrite = () -> {};
        arm();
        return false;
    }

    private synchronized void retry() {
        writing = false;
        ring();
    }

    /** A condition that is logged when it begins, changes or ends, and not in every round between. */
    private final class Notice {
        private @Nullable String current;

        void raise(String trouble) {
            if (!Objects.equals(current, trouble)) {
                LOG.warn("{}: {}", service, trouble);
            }
            current = trouble;
        }

        void clear(String relief) {
            if (current != null) {
                LOG.info("{}: {}", service, relief);
            }
            current = null;
        }
    }
}
