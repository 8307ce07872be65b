package io.evenkeel.client.report;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Durations;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.client.Access;
import io.evenkeel.client.cpu.CpuMeter;
import io.evenkeel.client.cpu.OwnProcess;
import io.grpc.ManagedChannel;
import io.grpc.ServerInterceptor;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports this server's load, and takes it in and out of rotation.
 *
 * <pre>{@code
 * Reporter reporter = Reporter.builder("evenkeel:18001", "checkout", "10.0.0.1:8080").build();
 * Server server = ServerBuilder.forPort(8080).addService(checkout).intercept(reporter.interceptor()).build().start();
 * reporter.start(cache::fill);
 * ...
 * reporter.close();
 * server.shutdown();
 * }</pre>
 */
public final class Reporter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

    /** How long no request must have come before clients are taken to have left. */
    private static final Duration QUIET = Duration.ofSeconds(1);

    private final RequestMeter requests = new RequestMeter(System::nanoTime);
    private final EndpointIdentity identity;
    private final ManagedChannel channel;
    private final ReportSender sender;
    private final Duration drainTimeout;

    /** Guarded by the monitor, which is never held during warm-up or a drain. */
    private Stage stage = Stage.NEW;

    private enum Stage {
        NEW,
        STARTED,
        CLOSED
    }

    private Reporter(Builder settings) {
        identity = new EndpointIdentity(
                settings.service,
                EndpointIdentity.resolve("address", HostPort.parse("address", settings.address)),
                settings.hostname.orElseGet(EndpointIdentity::localHostname),
                settings.zone,
                settings.labels);
        Optional<CpuMeter> cpu = settings.measuresCpu
                ? Optional.of(new CpuMeter(new OwnProcess(), settings.cores, System::nanoTime))
                : Optional.empty();
        drainTimeout = settings.drainTimeout;
        channel = settings.access.dial(settings.reports);
        sender = new ReportSender(
                new ReportChannel(channel),
                identity,
                settings.interval,
                new ServerLoad(identity, requests, cpu, settings.gpu, settings.utilization),
                Clock.systemUTC(),
                new Random());
        sender.setInstance(UUID.randomUUID().toString());
    }

    /**
     * Begins the settings of a reporter.
     *
     * @param reports where the proxies listen ({@code --reports}): {@code HOST:PORT}, or any gRPC target
     * @param address this server's, as clients dial it
     */
    public static Builder builder(String reports, String service, String address) {
        return new Builder(reports, service, address);
    }

    /** For a gRPC server. Add it last, so that it runs first and counts what other interceptors refuse. */
    public ServerInterceptor interceptor() {
        return new MeteringInterceptor(requests);
    }

    /** For any other server. */
    public RequestMeter requests() {
        return requests;
    }

    /** Puts the endpoint in rotation. Does not wait for the control plane. */
    public synchronized void start() {
        begin();
        sender.start();
    }

    /**
     * Keeps the endpoint out of rotation while {@code warmUp} runs on the caller's thread, and then puts it in. If
     * {@code warmUp} throws, so does this, and the endpoint stays out.
     */
    public void start(Runnable warmUp) {
        synchronized (this) {
            begin();
            sender.announce(true);
            sender.start();
        }
        warmUp.run();
        synchronized (this) {
            if (stage == Stage.STARTED) {
                sender.announce(false);
            }
        }
    }

    /** How many attempts to deliver a report have failed, for the application's own metrics. */
    public long failedDeliveries() {
        return sender.failures();
    }

    /**
     * Takes the endpoint out of rotation, waits until no request is in flight and none has come for a second, and stops.
     * It waits no longer than the drain timeout. Stop the server after this.
     */
    @Override
    public void close() {
        Stage was;
        synchronized (this) {
            was = stage;
            stage = Stage.CLOSED;
        }
        try {
            if (was == Stage.STARTED) {
                drain();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            if (was != Stage.CLOSED) {
                sender.close();
                channel.shutdownNow();
            }
        }
    }

    private void begin() {
        if (stage != Stage.NEW) {
            throw new IllegalStateException("a reporter starts only once");
        }
        stage = Stage.STARTED;
    }

    private void drain() throws InterruptedException {
        CompletableFuture<Void> acknowledged = sender.announce(true);
        RequestMeter.Totals lastActive = requests.totals();
        long start = lastActive.at();
        for (RequestMeter.Totals now = lastActive; now.at() - start < drainTimeout.toNanos(); now = requests.totals()) {
            if (!acknowledged.isDone() || now.begun() != lastActive.begun()) {
                lastActive = now;
            } else if (now.inflight() == 0 && now.at() - lastActive.at() >= QUIET.toNanos()) {
                return;
            }
            // Polled, so that requests need not signal anyone.
            Thread.sleep(20);
        }
        LOG.warn(
                "{}: stopping after {}, although {}",
                identity,
                Durations.format(drainTimeout),
                acknowledged.isDone() ? "requests still come or run" : "the control plane has not been told");
    }

    /** The settings of a {@link Reporter}. All have defaults. */
    public static final class Builder {
        private final String reports;
        private final String service;
        private final String address;
        private final Map<String, String> labels = new HashMap<>();
        private Access access = Access.PLAINTEXT;
        private String zone = "";
        private Optional<String> hostname = Optional.empty();
        private Duration interval = ServiceConfig.DEFAULT_INTERVAL;
        private Duration drainTimeout = Duration.ofSeconds(10);
        private boolean measuresCpu = true;
        private OptionalDouble cores = OptionalDouble.empty();
        private Optional<DoubleSupplier> gpu = Optional.empty();
        private Optional<DoubleSupplier> utilization = Optional.empty();

        private Builder(String reports, String service, String address) {
            this.reports = reports;
            this.service = service;
            this.address = address;
        }

        /** TLS and a token. Default: plain text. */
        @CanIgnoreReturnValue
        public Builder access(Access access) {
            this.access = access;
            return this;
        }

        @CanIgnoreReturnValue
        public Builder zone(String zone) {
            this.zone = zone;
            return this;
        }

        /** For a split or a shard, as in {@code label("version", "v2")}. */
        @CanIgnoreReturnValue
        public Builder label(String name, String value) {
            labels.put(name, value);
            return this;
        }

        /** Default: this machine's. */
        @CanIgnoreReturnValue
        public Builder hostname(String hostname) {
            this.hostname = Optional.of(hostname);
            return this;
        }

        /** From 100 ms to 10 minutes; best equal to the service's {@code interval}. Default: 5 s. */
        @CanIgnoreReturnValue
        public Builder interval(Duration interval) {
            ReportSender.requireInterval("interval", interval);
            this.interval = interval;
            return this;
        }

        /** The longest that {@link Reporter#close} waits. Default: 10 s. */
        @CanIgnoreReturnValue
        public Builder drainTimeout(Duration drainTimeout) {
            this.drainTimeout = drainTimeout;
            return this;
        }

        /** What a {@code cpu} of 1 stands for. Default: the cgroup's quota, or else every processor. */
        @CanIgnoreReturnValue
        public Builder cores(double cores) {
            if (!(cores > 0 && Double.isFinite(cores))) {
                throw new InvalidValueException("cores", cores, "a number above 0");
            }
            this.cores = OptionalDouble.of(cores);
            return this;
        }

        /** For a process whose CPU use says nothing about this endpoint, as when it holds several. */
        @CanIgnoreReturnValue
        public Builder withoutCpu() {
            measuresCpu = false;
            return this;
        }

        /** A fraction, read on the reporter's thread before each report. */
        @CanIgnoreReturnValue
        public Builder gpu(DoubleSupplier gpu) {
            this.gpu = Optional.of(gpu);
            return this;
        }

        /** The fraction in use of whatever limits this server, read on the reporter's thread before each report. */
        @CanIgnoreReturnValue
        public Builder utilization(DoubleSupplier utilization) {
            this.utilization = Optional.of(utilization);
            return this;
        }

        /** Throws {@link InvalidValueException} for a bad setting. Nothing is sent until the reporter is started. */
        public Reporter build() {
            return new Reporter(this);
        }
    }
}
