package io.evenkeel.sources.orca;

import static io.evenkeel.api.OrcaSettings.STOCK_PERIOD;

import com.github.xds.data.orca.v3.OrcaLoadReport;
import com.github.xds.service.orca.v3.OpenRcaServiceGrpc;
import com.github.xds.service.orca.v3.OrcaLoadReportRequest;
import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import io.evenkeel.api.Address;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Load;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.sources.orca.OrcaMeters.Result;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The subscription to one endpoint, kept up until it is closed. It has one timer: for the next attempt while there is no
 * call, and for the call's silence while there is. Keepalive pings would not do, since stock servers hang up on them.
 */
final class OrcaStream {
    private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
    private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(30);
    private static final int MISSED_PERIODS = 3;

    /** Reports within half an interval. A worker that was paused finds a few waiting; more are a flood. */
    private static final int MAX_BURST = 100;

    enum State {
        OPENING,
        OPEN,
        FAILING,
        OVER_LIMIT
    }

    /** What the service's file says. {@code serverName} is empty for plaintext. */
    record Terms(OrcaSettings settings, Duration interval, Optional<String> serverName) {}

    private final OrcaSource shared;
    private final OrcaFeed feed;
    private final Address endpoint;
    private Terms terms;
    private State state = State.OPENING;
    private Duration backoff = FIRST_BACKOFF;
    private @Nullable Call call;
    private @Nullable Future<?> timer;
    private @Nullable Long takenAt;

    OrcaStream(OrcaSource shared, OrcaFeed feed, Address endpoint, Terms terms) {
        this.shared = shared;
        this.feed = feed;
        this.endpoint = endpoint;
        this.terms = terms;
        shared.meters.streams(state, 1);
    }

    Terms terms() {
        return terms;
    }

    /** Ends the present call, if there is one, and makes another after a delay. */
    void open(Terms next, Duration delay) {
        terms = next;
        backoff = FIRST_BACKOFF;
        hangUp();
        enter(State.OPENING);
        after(delay, this::connect);
    }

    void close() {
        hangUp();
        shared.meters.streams(state, -1);
    }

    private void connect() {
        if (!shared.room.tryAcquire()) {
            feed.warn(endpoint, "this worker is at its --orca-max-streams; raise that, or add workers");
            retry(State.OVER_LIMIT);
            return;
        }
        try {
            call = new Call(shared.dialer.dial(endpoint, terms.serverName()));
        } catch (RuntimeException e) {
            shared.room.release();
            fail(Status.UNAVAILABLE.withCause(e));
            return;
        }
        call.start();
    }

    private void fail(Status status) {
        shared.meters.failure(status.getCode());
        feed.warn(endpoint, explain(status));
        hangUp();
        retry(State.FAILING);
    }

    private void retry(State meanwhile) {
        enter(meanwhile);
        after(backoff.multipliedBy(ThreadLocalRandom.current().nextInt(80, 121)).dividedBy(100), this::connect);
        backoff = Comparators.min(backoff.multipliedBy(2), LONGEST_BACKOFF);
    }

    private void hangUp() {
        if (timer != null) {
            timer.cancel(false);
        }
        if (call != null) {
            call.channel.shutdownNow();
            shared.room.release();
            call = null;
        }
    }

    private void enter(State next) {
        shared.meters.streams(state, -1);
        shared.meters.streams(next, 1);
        state = next;
    }

    private void after(Duration delay, Runnable task) {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = shared.thread.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    private static String explain(Status status) {
        if (status.getCode() == Status.Code.UNIMPLEMENTED) {
            return "it does not offer out-of-band reports; add gRPC's ORCA service to the server";
        }
        Throwable cause = status.getCause();
        String detail = cause == null
                ? status.getDescription()
                : Throwables.getRootCause(cause).getMessage();
        return status.getCode() + " " + InvalidValueException.printable(String.valueOf(detail));
    }

    /** One call on one connection. What it hears after it was ended is dropped. */
    private final class Call implements StreamObserver<OrcaLoadReport> {
        private final ManagedChannel channel;
        private final Figures figures = new Figures();
        private boolean first = true;
        private int burst;

        Call(ManagedChannel channel) {
            this.channel = channel;
        }

        void start() {
            OrcaLoadReportRequest.Builder request = OrcaLoadReportRequest.newBuilder();
            request.getReportIntervalBuilder()
                    .setSeconds(terms.interval().toSeconds())
                    .setNanos(terms.interval().toNanosPart());
            awaitReport(STOCK_PERIOD);
            OpenRcaServiceGrpc.newStub(channel).withExecutor(shared.thread).streamCoreMetrics(request.build(), this);
        }

        @Override
        public void onNext(OrcaLoadReport report) {
            if (!equals(call)) {
                return;
            }
            if (first) {
                channel.notifyWhenStateChanged(ConnectivityState.READY, () -> shared.thread.execute(this::letGo));
            }
            enter(State.OPEN);
            awaitReport(Comparators.max(STOCK_PERIOD, terms.interval()).multipliedBy(MISSED_PERIODS));
            // A call's first report comes at once, whatever the server's pace. Taken after a reconnection, it would
            // teach the balancer a short period, and the server's next ordinary pause would look like silence.
            Duration least = first ? STOCK_PERIOD : terms.interval().dividedBy(2);
            long now = shared.clock.getAsLong();
            if (takenAt != null && now - takenAt < least.toNanos()) {
                shared.meters.report(Result.TOO_SOON);
                if (++burst > MAX_BURST) {
                    fail(Status.RESOURCE_EXHAUSTED.withDescription("it reports far more often than it was asked to"));
                }
            } else {
                // Only a call that has lasted counts as a success, or a server that hangs up after one report would
                // be dialled every second.
                backoff = first ? backoff : FIRST_BACKOFF;
                burst = 0;
                takenAt = now;
                shared.meters.report(take(report));
            }
            first = false;
        }

        @Override
        public void onError(Throwable cause) {
            if (equals(call)) {
                fail(Status.fromThrowable(cause));
            }
        }

        @Override
        public void onCompleted() {
            onError(Status.UNAVAILABLE.withDescription("it ended the stream").asRuntimeException());
        }

        /** The connection is closing. A server's graceful stop waits for every call, and this one never ends. */
        private void letGo() {
            if (equals(call)) {
                hangUp();
                retry(State.OPENING);
            }
        }

        private void awaitReport(Duration patience) {
            after(
                    patience,
                    () -> fail(
                            Status.DEADLINE_EXCEEDED.withDescription("no report for " + patience.toSeconds() + " s")));
        }

        private Result take(OrcaLoadReport report) {
            Load load;
            try {
                load = figures.read(report, terms.settings());
            } catch (InvalidValueException e) {
                feed.warn(endpoint, String.valueOf(e.getMessage()));
                return Result.INVALID;
            }
            feed.deliver(endpoint, load);
            if (load.isEmpty()) {
                feed.warn(endpoint, "its reports have no figures; have the server record its CPU use");
                return Result.EMPTY;
            }
            return Result.TAKEN;
        }
    }
}
