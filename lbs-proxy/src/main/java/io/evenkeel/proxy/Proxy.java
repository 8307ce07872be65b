package io.evenkeel.proxy;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import io.evenkeel.api.Address;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proxy.Backlog.ReceivedReport;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Routes each report to the owner of its service. Each worker has at most one batch on its way, and what arrives meanwhile
 * makes up the next, so batches grow with load and an idle proxy adds no delay.
 *
 * <p>The proxy's monitor guards the workers and every outbox. It is never held while a link is called.
 */
public final class Proxy {
    private static final Logger LOG = LoggerFactory.getLogger(Proxy.class);

    public static final int MAX_WAITING = 500_000;

    /** Even if every text in it is as long as it may be, a batch stays under the size that a worker takes. */
    static final int MAX_BATCH = 5_000;

    /** Between small batches that keep coming. A batch costs as much as dozens of reports do, and a round comes seconds later. */
    static final Duration PACE = Duration.ofMillis(20);

    /** So many may go at once after a lull. */
    static final int BURST = 100;

    /** A worker disagrees about ownership only until both have seen the same workers. */
    static final Duration NOT_OWNED_PAUSE = Duration.ofMillis(50);

    static final Duration FAILURE_PAUSE = Duration.ofMillis(500);

    /** How often old reports are looked for. With no worker to send to, nothing else would find them. */
    private static final Duration EXPIRY_PERIOD = Duration.ofSeconds(5);

    private final Function<GroupMember, WorkerLink> dial;
    private final int maxWaiting;
    private final LongSupplier clock;
    private final ScheduledExecutorService sender;
    private final MeterRegistry meters;
    private final Counter accepted;
    private final Counter refused;
    private final Counter failures;

    private final Map<GroupMember, Outbox> outboxes = new HashMap<>();
    /** Holds reports while there is no worker at all. */
    private final Backlog ownerless;

    private GroupView workers = GroupView.EMPTY;
    private int inFlight;
    private long expiredAt;

    private record ReporterId(String service, Address address) {
        ReporterId(Report report) {
            this(report.service(), report.address());
        }
    }

    private final class Outbox {
        final GroupMember worker;
        final WorkerLink link;
        final Backlog backlog = new Backlog(meters);
        /** A batch is scheduled or on its way. */
        boolean busy;

        boolean failing;

        /** The endpoints of the batch on its way. Only a full proxy asks. */
        Supplier<Set<ReporterId>> sent = Set::of;

        /** When the batches so far would have gone, at one for each {@link #PACE}. */
        long pacedUntil = clock.getAsLong();

        Outbox(GroupMember worker) {
            this.worker = worker;
            this.link = linkTo(worker);
        }

        /** Counts a small batch, and returns how long the next must wait. */
        Duration pace() {
            long now = clock.getAsLong();
            long ahead = Math.max(0, pacedUntil - now) + PACE.toNanos();
            pacedUntil = now + ahead;
            return Duration.ofNanos(Math.max(0, ahead - BURST * PACE.toNanos()));
        }
    }

    /**
     * Holds reports until it is told of workers.
     *
     * @param dial must not block
     * @param clock monotonic nanoseconds
     */
    public Proxy(
            Function<GroupMember, WorkerLink> dial,
            int maxWaiting,
            LongSupplier clock,
            ScheduledExecutorService sender,
            MeterRegistry meters) {
        this.dial = dial;
        this.maxWaiting = maxWaiting;
        this.clock = clock;
        this.sender = sender;
        this.meters = meters;
        ownerless = new Backlog(meters);
        expiredAt = clock.getAsLong();
        accepted = meters.counter("evenkeel.proxy.reports");
        refused = meters.counter("evenkeel.proxy.dropped", "reason", "full");
        failures = meters.counter("evenkeel.proxy.delivery.failures");
        meters.gauge("evenkeel.proxy.waiting", this, Proxy::waiting);
    }

    /**
     * Takes all of the reports or, with an {@link OverLimitException}, none. A report of an endpoint that has one waiting, or
     * on its way, needs no room. Does not block.
     */
    public synchronized void accept(List<Report> reports) {
        long now = clock.getAsLong();
        if (now - expiredAt > EXPIRY_PERIOD.toNanos()) {
            expiredAt = now;
            backlogs().forEach(backlog -> backlog.expire(now));
        }
        int room = Math.max(0, maxWaiting - waiting());
        if (reports.size() > room && countNotHeld(reports) > room) {
            refused.increment(reports.size());
            throw new OverLimitException("this proxy holds its limit of " + maxWaiting
                    + " reports, because workers are slow or gone; send the next report as usual");
        }
        accepted.increment(reports.size());
        reports.forEach(report -> route(new ReceivedReport(report, now)));
        wake();
    }

    public void onWorkers(GroupView next) {
        List<Outbox> gone = new ArrayList<>();
        synchronized (this) {
            announce(workers, next);
            workers = next;
            backlogs().forEach(backlog -> backlog.redistribute(this::backlogOf));
            for (Outbox outbox : List.copyOf(outboxes.values())) {
                if (!next.members().contains(outbox.worker)) {
                    gone.add(outboxes.remove(outbox.worker));
                }
            }
            wake();
            notifyAll();
        }
        // Closing fails the batch on its way, which then goes to the new owner.
        gone.forEach(outbox -> outbox.link.close());
    }

    /** Waits, at most this long, for what was accepted to be delivered, and then closes every link. */
    public void close(Duration timeout) throws InterruptedException {
        synchronized (this) {
            long deadline = clock.getAsLong() + timeout.toNanos();
            for (long left = timeout.toNanos();
                    left > 0 && waiting() > ownerless.size();
                    left = deadline - clock.getAsLong()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        }
        onWorkers(GroupView.EMPTY);
    }

    /** Not the first list, nor the empty one with which this closes. */
    private static void announce(GroupView before, GroupView next) {
        if (!before.members().isEmpty() && !next.members().isEmpty() && !next.equals(before)) {
            LOG.info(
                    "Services change owner: {} joined, and {} left",
                    namesNotIn(next, before),
                    namesNotIn(before, next));
        }
    }

    private static List<String> namesNotIn(GroupView these, GroupView those) {
        return these.members().stream()
                .filter(member -> !those.members().contains(member))
                .map(GroupMember::name)
                .toList();
    }

    private synchronized int waiting() {
        int waiting = inFlight + ownerless.size();
        for (Outbox outbox : outboxes.values()) {
            waiting += outbox.backlog.size();
        }
        return waiting;
    }

    private List<Backlog> backlogs() {
        return Stream.concat(Stream.of(ownerless), outboxes.values().stream().map(outbox -> outbox.backlog))
                .toList();
    }

    private long countNotHeld(List<Report> reports) {
        return reports.stream()
                .filter(report -> !isHeld(report))
                .map(ReporterId::new)
                .distinct()
                .count();
    }

    private boolean isHeld(Report report) {
        Outbox outbox = workers.ownerOf(report.service()).map(outboxes::get).orElse(null);
        return outbox == null
                ? ownerless.holds(report)
                : outbox.backlog.holds(report) || outbox.sent.get().contains(new ReporterId(report));
    }

    private void route(ReceivedReport received) {
        backlogOf(received.report().service()).add(received);
    }

    private Backlog backlogOf(String service) {
        return workers.ownerOf(service).map(owner -> outbox(owner).backlog).orElse(ownerless);
    }

    private Outbox outbox(GroupMember worker) {
        return outboxes.computeIfAbsent(worker, Outbox::new);
    }

    /** A worker of a later release may have an address that this one cannot read. That must not stop the others' reports. */
    private WorkerLink linkTo(GroupMember worker) {
        try {
            return dial.apply(worker);
        } catch (RuntimeException e) {
            // Its reports wait as they do for a worker that is down.
            return reports -> CompletableFuture.failedFuture(e);
        }
    }

    private void wake() {
        for (Outbox outbox : outboxes.values()) {
            if (!outbox.busy && outbox.backlog.size() > 0) {
                sendAfter(outbox, Duration.ZERO);
            }
        }
    }

    private void sendAfter(Outbox outbox, Duration pause) {
        outbox.busy = true;
        var unused = sender.schedule(() -> send(outbox), pause.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void send(Outbox outbox) {
        List<ReceivedReport> batch;
        synchronized (this) {
            batch = outbox.backlog.take(MAX_BATCH, clock.getAsLong());
            inFlight += batch.size();
            outbox.sent = Suppliers.memoize(() -> batch.stream()
                    .map(received -> new ReporterId(received.report()))
                    .collect(Collectors.toSet()));
            if (batch.isEmpty()) {
                outbox.busy = false;
                notifyAll();
                return;
            }
        }
        var unused = outbox.link
                .deliver(batch.stream().map(ReceivedReport::report).toList())
                .whenComplete((notOwned, failure) -> settle(outbox, batch, notOwned, failure));
    }

    private synchronized void settle(
            Outbox outbox, List<ReceivedReport> batch, @Nullable Set<String> notOwned, @Nullable Throwable failure) {
        inFlight -= batch.size();
        outbox.sent = Set::of;
        List<ReceivedReport> returned = batch.stream()
                .filter(received ->
                        notOwned == null || notOwned.contains(received.report().service()))
                .toList();
        returned.forEach(this::route);
        if (outbox.equals(outboxes.get(outbox.worker))) {
            note(outbox, failure);
            sendAfter(outbox, notOwned == null ? FAILURE_PAUSE : pauseAfter(outbox, batch.size(), returned.size()));
        }
        wake();
        notifyAll();
    }

    /** A worker that has lost the store hands everything back for as long as that lasts, so the pause grows with the work. */
    private static Duration pauseAfter(Outbox outbox, int sent, int returned) {
        if (returned == 0) {
            return sent < MAX_BATCH ? outbox.pace() : Duration.ZERO;
        }
        if (returned < sent) {
            return NOT_OWNED_PAUSE;
        }
        return Comparators.max(NOT_OWNED_PAUSE, FAILURE_PAUSE.multipliedBy(sent).dividedBy(MAX_BATCH));
    }

    private void note(Outbox outbox, @Nullable Throwable failure) {
        if (failure != null) {
            failures.increment();
        }
        if (failure != null && !outbox.failing) {
            LOG.warn(
                    "Cannot deliver reports to {} at {} ({}); keeping the newest of each endpoint",
                    outbox.worker.name(),
                    outbox.worker.address(),
                    Throwables.getRootCause(failure).getMessage());
        } else if (failure == null && outbox.failing) {
            LOG.info("Reports reach {} again", outbox.worker.name());
        }
        outbox.failing = failure != null;
    }
}
