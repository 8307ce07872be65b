package io.evenkeel.client.report;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Load;
import io.evenkeel.api.Names;
import io.evenkeel.api.Report;
import io.evenkeel.client.Backoff;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Measures one endpoint at each interval and delivers the newest report. Nothing queues: at most one report is on its way
 * and one waits, and a newer one takes the waiting one's place.
 *
 * <p>Each report is a call of its own. So a proxy that is being replaced needs no protocol but HTTP/2's: it finishes the
 * call that it has, and the next opens a new connection. A report that got no answer is sent again, and the owner knows a
 * repeat by its time.
 *
 * <p>The monitor guards all state. It is not held while measuring, so a slow source cannot delay a goodbye.
 */
public final class ReportSender implements AutoCloseable {
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(100);
    private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(10);
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);

    /** Repeating a report will not cure these. The next one is still sent, since credentials may have rotated. */
    private static final Set<Status.Code> REFUSALS = EnumSet.of(
            Status.Code.INVALID_ARGUMENT,
            Status.Code.UNAUTHENTICATED,
            Status.Code.PERMISSION_DENIED,
            Status.Code.UNIMPLEMENTED);

    private final ReportChannel proxies;
    private final EndpointIdentity identity;
    private final Duration interval;
    private final Supplier<Load> source;
    private final Clock clock;
    private final RandomGenerator random;
    private final Backoff backoff;
    private final RecurringWarning undelivered;
    private final RecurringWarning unmeasured;
    private final ScheduledExecutorService thread;

    private String instance = "";
    private boolean draining;
    private boolean left;
    private CompletableFuture<Void> announced = new CompletableFuture<>();
    private Instant lastTime = Instant.MIN;
    private @Nullable Report waiting;
    private boolean busy;
    private boolean paused;
    private long delivered;
    private long failures;

    /** {@code source} is called on this sender's thread. */
    public ReportSender(
            ReportChannel proxies,
            EndpointIdentity identity,
            Duration interval,
            Supplier<Load> source,
            Clock clock,
            RandomGenerator random) {
        requireInterval("interval", interval);
        this.proxies = proxies;
        this.identity = identity;
        this.interval = interval;
        this.source = source;
        this.clock = clock;
        this.random = random;
        this.backoff = new Backoff(interval, random);
        this.undelivered = new RecurringWarning(identity, "reports are delivered again");
        this.unmeasured = new RecurringWarning(identity, "load is measured again");
        this.thread = new ScheduledThreadPoolExecutor(
                1,
                new ThreadFactoryBuilder()
                        .setNameFormat("evenkeel-reporter")
                        .setDaemon(true)
                        .build(),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    public static void requireInterval(String field, Duration interval) {
        if (interval.compareTo(SHORTEST_INTERVAL) < 0 || interval.compareTo(LONGEST_INTERVAL) > 0) {
            throw new InvalidValueException(field, Durations.format(interval), "a duration from 100ms to 10m");
        }
    }

    /** Reports at once, and from then on at a phase of its own, so that a fleet started together is spread out. */
    public synchronized void start() {
        thread.execute(this::tick);
        long period = interval.toNanos();
        // A fixed rate would make up for a pause with a burst of reports over no time at all.
        var unused = thread.scheduleWithFixedDelay(
                this::tick, random.nextLong(period / 2, period), period, TimeUnit.NANOSECONDS);
    }

    /** Names the run of the server that later reports speak of. */
    public synchronized void setInstance(String next) {
        instance = Names.requireText("instance", next);
    }

    /** Says, now and in every later report, whether the endpoint is out of rotation. Completes when a proxy has heard. */
    @CanIgnoreReturnValue
    public synchronized CompletableFuture<Void> announce(boolean out) {
        if (out != draining) {
            draining = out;
            announced = new CompletableFuture<>();
        }
        offer(Load.NONE);
        // This cannot wait out a pause that may have grown to a whole interval.
        backoff.reset();
        retry(failures);
        return announced.copy();
    }

    /**
     * Announces that the endpoint is out, and makes no further report. The goodbye keeps its time however late it arrives, so it
     * cannot take out a newer process that reports the same address.
     */
    public synchronized CompletableFuture<Void> leave() {
        CompletableFuture<Void> acknowledged = announce(true);
        left = true;
        return acknowledged;
    }

    /** How many reports a proxy has accepted. */
    public synchronized long delivered() {
        return delivered;
    }

    /** How many attempts to deliver one have failed. */
    public synchronized long failures() {
        return failures;
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void tick() {
        Load load = Load.NONE;
        try {
            load = source.get();
            unmeasured.clear();
        } catch (RuntimeException | Error e) {
            // Whatever escaped would end the schedule, and a healthy endpoint would expire.
            unmeasured.raise("cannot measure load, so only heartbeats are sent: " + e);
        }
        offer(load);
    }

    private synchronized void offer(Load load) {
        if (left) {
            return;
        }
        // The owner drops a report that is no later than the last, which must not befall a goodbye.
        Instant now = clock.instant();
        lastTime = now.isAfter(lastTime) ? now : lastTime.plusNanos(1000);
        waiting = new Report(
                identity.service(),
                identity.address(),
                identity.hostname(),
                identity.zone(),
                instance,
                identity.labels(),
                load,
                draining,
                lastTime);
        if (!busy) {
            sendWaiting();
        }
    }

    private synchronized void sendWaiting() {
        Report report = waiting;
        waiting = null;
        busy = report != null && !thread.isShutdown();
        if (busy && report != null) {
            CompletableFuture<Void> acknowledged = announced;
            // A request handler may be the caller, and its cancellation is not ours.
            Context.ROOT.run(() -> LoadReportingGrpc.newStub(proxies.channel)
                    .withDeadlineAfter(CALL_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS)
                    .report(Report.toBatch(List.of(report)), new Delivery(report, acknowledged)));
        }
    }

    private synchronized void succeeded() {
        delivered++;
        backoff.reset();
        undelivered.clear();
        sendWaiting();
    }

    private synchronized void failed(Report report, long connection, Status status) {
        if (thread.isShutdown()) {
            return;
        }
        failures++;
        undelivered.raise(
                "cannot report to " + proxies.channel.authority() + ", and will keep trying: " + describe(status)
                        + (status.getCode() == Status.Code.UNAVAILABLE && delivered == 0
                                ? "; check the address, and that both ends use TLS or neither does"
                                : ""));
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            proxies.abandon(connection);
        }
        if (waiting == null && !REFUSALS.contains(status.getCode())) {
            waiting = report;
        }
        paused = true;
        long failure = failures;
        var unused = thread.schedule(() -> retry(failure), backoff.next().toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Leaves out what differs from one attempt to the next, so that an outage is logged once. */
    private static String describe(Status status) {
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            return "no answer within " + Durations.format(CALL_TIMEOUT);
        }
        Throwable cause = status.getCause();
        return status.getCode() + " "
                + (cause == null
                        ? status.getDescription()
                        : Throwables.getRootCause(cause).getMessage());
    }

    /** Ends the pause that followed this failure, unless it is over. */
    private synchronized void retry(long failure) {
        if (!paused || failure != failures) {
            return;
        }
        paused = false;
        // gRPC's own pause between connections grows to two minutes, by when the endpoint would have expired.
        proxies.channel.resetConnectBackoff();
        sendWaiting();
    }

    private final class Delivery implements StreamObserver<ReportAck> {
        private final Report report;
        private final CompletableFuture<Void> acknowledged;
        private final long connection = proxies.connection();

        Delivery(Report report, CompletableFuture<Void> acknowledged) {
            this.report = report;
            this.acknowledged = acknowledged;
        }

        @Override
        public void onNext(ReportAck ack) {}

        @Override
        public void onCompleted() {
            succeeded();
            acknowledged.complete(null);
        }

        @Override
        public void onError(Throwable cause) {
            failed(report, connection, Status.fromThrowable(cause));
        }
    }
}
