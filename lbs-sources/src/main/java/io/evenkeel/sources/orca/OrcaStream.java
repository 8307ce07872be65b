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
import io.evenkeel.sources.orca.OrcaMeters.ReportResult;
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

    enum StreamState {
        OPENING,
        OPEN,
        FAILING,
        OVER_LIMIT
    }

    /** What the service's file says. {@code serverName} is empty for plaintext. */
    record StreamOptions(OrcaSettings settings, Duration interval, Optional<String> serverName) {}

    private final OrcaSource source;
    private final OrcaSubscription subscription;
    private final Address endpoint;
    private StreamOptions options;
    private StreamState state = StreamState.OPENING;
    private Duration backoff = FIRST_BACKOFF;
    private @Nullable OrcaCall call;
    private @Nullable Future<?> timer;
    private @Nullable Long takenAt;

    OrcaStream(OrcaSource source, OrcaSubscription subscription, Address endpoint, StreamOptions options) {
        this.source = source;
        this.subscription = subscription;
        this.endpoint = endpoint;
        this.options = options;
        source.meters.streams(state, 1);
    }

    StreamOptions options() {
        return options;
    }

    /** Ends the present call, if there is one, and makes another after a delay. */
    void open(StreamOptions next, Duration delay) {
        options = next;
        backoff = FIRST_BACKOFF;
        disconnect();
        enter(StreamState.OPENING);
        after(delay, this::connect);
    }

    void close() {
        disconnect();
        source.meters.streams(state, -1);
    }

    private void connect() {
        if (!source.permits.tryAcquire()) {
            subscription.warn(endpoint, "this worker is at its --orca-max-streams", "raise that, or add workers");
            retry(StreamState.OVER_LIMIT);
            return;
        }
        try {
            call = new OrcaCall(source.dialer.dial(endpoint, options.serverName()));
        } catch (RuntimeException e) {
            source.permits.release();
            fail(Status.UNAVAILABLE.withCause(e));
            return;
        }
        call.start();
    }

    private void fail(Status status) {
        source.meters.failure(status.getCode());
        if (status.getCode() == Status.Code.UNIMPLEMENTED) {
            subscription.warn(
                    endpoint, "it does not offer out-of-band reports", "add gRPC's ORCA service to the server");
        } else {
            subscription.warn(endpoint, explain(status), "see that it runs, and that workers can reach it");
        }
        disconnect();
        retry(StreamState.FAILING);
    }

    private void retry(StreamState meanwhile) {
        enter(meanwhile);
        after(backoff.multipliedBy(ThreadLocalRandom.current().nextInt(80, 121)).dividedBy(100), this::connect);
        backoff = Comparators.min(backoff.multipliedBy(2), LONGEST_BACKOFF);
    }

    private void disconnect() {
        if (timer != null) {
            timer.cancel(false);
        }
        if (call != null) {
            call.channel.shutdownNow();
            source.permits.release();
            call = null;
        }
    }

    private void enter(StreamState next) {
        source.meters.streams(state, -1);
        source.meters.streams(next, 1);
        state = next;
    }

    private void after(Duration delay, Runnable task) {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = source.thread.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    private static String explain(Status status) {
        Throwable cause = status.getCause();
        String detail = cause == null
                ? status.getDescription()
                : Throwables.getRootCause(cause).getMessage();
        return status.getCode() + " " + InvalidValueException.printable(String.valueOf(detail));
    }

    /** One call on one connection. What it hears after it was ended is dropped. */
    private final class OrcaCall implements StreamObserver<OrcaLoadReport> {
        private final ManagedChannel channel;
        private final OrcaReportReader reader = new OrcaReportReader();
        private boolean first = true;
        private int burst;

        OrcaCall(ManagedChannel channel) {
            this.channel = channel;
        }

        void start() {
            OrcaLoadReportRequest.Builder request = OrcaLoadReportRequest.newBuilder();
            request.getReportIntervalBuilder()
                    .setSeconds(options.interval().toSeconds())
                    .setNanos(options.interval().toNanosPart());
            awaitReport(STOCK_PERIOD);
            OpenRcaServiceGrpc.newStub(channel).withExecutor(source.thread).streamCoreMetrics(request.build(), this);
        }

        @Override
        public void onNext(OrcaLoadReport report) {
            if (!equals(call)) {
                return;
            }
            if (first) {
                channel.notifyWhenStateChanged(
                        ConnectivityState.READY, () -> source.thread.execute(this::onConnectionClosing));
            }
            enter(StreamState.OPEN);
            awaitReport(Comparators.max(STOCK_PERIOD, options.interval()).multipliedBy(MISSED_PERIODS));
            // A call's first report comes at once, whatever the server's pace. Taken after a reconnection, it would
            // teach the balancer a short period, and the server's next ordinary pause would look like silence.
            Duration least = first ? STOCK_PERIOD : options.interval().dividedBy(2);
            long now = source.clock.getAsLong();
            if (takenAt != null && now - takenAt < least.toNanos()) {
                source.meters.report(ReportResult.TOO_SOON);
                if (++burst > MAX_BURST) {
                    fail(Status.RESOURCE_EXHAUSTED.withDescription("it reports far more often than it was asked to"));
                }
            } else {
                // Only a call that has lasted counts as a success, or a server that hangs up after one report would
                // be dialled every second.
                backoff = first ? backoff : FIRST_BACKOFF;
                burst = 0;
                takenAt = now;
                source.meters.report(take(report));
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
        private void onConnectionClosing() {
            if (equals(call)) {
                disconnect();
                retry(StreamState.OPENING);
            }
        }

        private void awaitReport(Duration timeout) {
            after(
                    timeout,
                    () -> fail(
                            Status.DEADLINE_EXCEEDED.withDescription("no report for " + timeout.toSeconds() + " s")));
        }

        private ReportResult take(OrcaLoadReport report) {
            Load load;
            try {
                load = reader.read(report, options.settings());
            } catch (InvalidValueException e) {
                subscription.warn(endpoint, String.valueOf(e.getMessage()), "mend what the server records");
                return ReportResult.INVALID;
            }
            subscription.deliver(endpoint, load);
            if (load.isEmpty()) {
                subscription.warn(endpoint, "its reports have no figures", "have the server record its CPU use");
                return ReportResult.EMPTY;
            }
            return ReportResult.TAKEN;
        }
    }
}
