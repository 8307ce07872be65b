package io.evenkeel.agent;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.client.report.CpuGauge;
import io.evenkeel.client.report.EndpointIdentity;
import io.evenkeel.client.report.ReportChannel;
import io.evenkeel.client.report.ReportSender;
import io.evenkeel.transport.process.Lifetime;
import java.time.Clock;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One endpoint of the agent. It is measured, reported, and taken out of rotation when its process is gone. */
final class MonitoredEndpoint implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MonitoredEndpoint.class);

    /** Each moment between a crash and its goodbye sends requests to nobody. */
    private static final Duration WATCH_PERIOD = Duration.ofMillis(200);

    /** Whoever stops an agent is waiting for it. */
    static final Duration SHORT_TIMEOUT = Duration.ofSeconds(5);

    /** Outlasts the restart of a proxy that has been answering. */
    private static final Duration LONG_TIMEOUT = Duration.ofSeconds(30);

    /**
     * What to report, and from where.
     *
     * @param cpuOfProcess false where a source gives {@code cpu}. The process's is on another scale, and cannot stand in for it.
     */
    record Plan(
            EndpointIdentity identity,
            MonitoredProcess process,
            List<FigureSource> sources,
            boolean cpuOfProcess,
            Duration interval,
            Duration samplePeriod) {}

    private final Plan plan;
    private final List<Sampler> samplers;
    private final ReportSender sender;
    private final CpuGauge cpu;
    private final ScheduledExecutorService threads;
    private final List<Future<?>> tasks = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> gone = new CompletableFuture<>();

    /** Guarded by the monitor, so that nothing is announced after a goodbye. */
    private MonitoredProcess.State state = MonitoredProcess.State.RUNNING;

    private String instance = "";
    private @Nullable CompletableFuture<Void> goodbye;

    /** Endpoints that share their threads: one for each task that can block, and one that is therefore always free. */
    static List<MonitoredEndpoint> all(List<Plan> plans, ReportChannel channel, Lifetime lifetime) {
        int blocking = plans.stream()
                .mapToInt(plan -> plan.sources.size() + (plan.process instanceof ProbedProcess ? 1 : 0))
                .sum();
        ScheduledExecutorService threads = lifetime.scheduler("endpoint", 1 + blocking);
        return plans.stream()
                .map(plan -> new MonitoredEndpoint(plan, channel, threads))
                .toList();
    }

    private MonitoredEndpoint(Plan plan, ReportChannel channel, ScheduledExecutorService threads) {
        this.plan = plan;
        samplers = plan.sources.stream()
                .map(source -> new Sampler(plan.identity, source))
                .toList();
        cpu = new CpuGauge(plan.identity, plan.process::cpu, "--cores");
        sender =
                new ReportSender(channel, plan.identity, plan.interval, this::measure, Clock.systemUTC(), new Random());
        this.threads = threads;
    }

    /** Whether a proxy has accepted a report from any of them. */
    static boolean anyDelivered(List<MonitoredEndpoint> endpoints) {
        return endpoints.stream().anyMatch(endpoint -> endpoint.sender.delivered() > 0);
    }

    synchronized void start() {
        watch();
        if (state == MonitoredProcess.State.ENDED) {
            return;
        }
        sender.start();
        repeat(this::watch, WATCH_PERIOD);
        samplers.forEach(sampler -> repeat(sampler::sample, plan.samplePeriod));
    }

    EndpointIdentity identity() {
        return plan.identity;
    }

    ReportSender sender() {
        return sender;
    }

    long failedSamples() {
        return samplers.stream().mapToLong(Sampler::failures).sum() + cpu.failures();
    }

    /** Completes once a goodbye has been heard, or has been tried for long enough. */
    CompletableFuture<Void> gone() {
        return gone;
    }

    /** Takes the endpoint out for good. Of several calls, the one whose timeout ends first decides when to give up. */
    synchronized void sayGoodbye(String reason, Duration timeout) {
        if (goodbye == null) {
            state = MonitoredProcess.State.ENDED;
            LOG.info("{}: saying goodbye, since {}", plan.identity, reason);
            goodbye = sender.leave();
            var unused = goodbye.whenComplete((delivered, timedOut) -> {
                if (timedOut != null) {
                    LOG.warn("{}: no proxy heard the goodbye; the endpoint stays until it expires", plan.identity);
                }
                close();
                gone.complete(null);
            });
        }
        var unused = goodbye.orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        tasks.forEach(task -> task.cancel(true));
        sender.close();
    }

    private void repeat(Runnable task, Duration period) {
        tasks.add(threads.scheduleWithFixedDelay(task, 0, period.toNanos(), TimeUnit.NANOSECONDS));
    }

    private void watch() {
        MonitoredProcess.State next = plan.process.state();
        if (next == MonitoredProcess.State.RUNNING) {
            identify(plan.process.instance());
        }
        become(next);
    }

    /** A restart between two looks shows only here. It is told at once, since the cold server has the old one's weight. */
    private synchronized void identify(String next) {
        if (next.isEmpty() || next.equals(instance)) {
            return;
        }
        sender.setInstance(next);
        if (!instance.isEmpty() && state == MonitoredProcess.State.RUNNING) {
            LOG.info("{}: its process has restarted", plan.identity);
            sender.announce(false);
        }
        instance = next;
    }

    private synchronized void become(MonitoredProcess.State next) {
        if (next == state || state == MonitoredProcess.State.ENDED) {
            return;
        }
        if (next == MonitoredProcess.State.ENDED) {
            sayGoodbye("its process has ended", sender.delivered() > 0 ? LONG_TIMEOUT : SHORT_TIMEOUT);
        } else {
            state = next;
            boolean down = next == MonitoredProcess.State.DOWN;
            LOG.info(
                    "{}: {}",
                    plan.identity,
                    down ? "out of rotation, until its process runs and listens" : "in rotation");
            sender.announce(down);
        }
    }

    private synchronized boolean isRunning() {
        return state == MonitoredProcess.State.RUNNING;
    }

    private Load measure() {
        if (!isRunning()) {
            return Load.NONE;
        }
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        if (plan.cpuOfProcess) {
            cpu.read().ifPresent(used -> figures.put(Figure.CPU, used));
        }
        samplers.forEach(sampler -> figures.putAll(sampler.take()));
        return Load.of(figure -> figures.getOrDefault(figure, Double.NaN));
    }
}
