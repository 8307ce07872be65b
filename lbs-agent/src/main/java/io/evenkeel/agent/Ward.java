package io.evenkeel.agent;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.evenkeel.api.Load;
import io.evenkeel.client.report.Identity;
import io.evenkeel.client.report.Notice;
import io.evenkeel.client.report.Sender;
import io.evenkeel.client.report.Uplink;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An endpoint in the agent's care: it is measured, reported, and taken out of rotation when its process is gone. */
final class Ward implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Ward.class);

    /** Each moment between a crash and its goodbye sends requests to nobody. */
    private static final Duration WATCH_PERIOD = Duration.ofMillis(200);

    /** Whoever stops an agent is waiting for it. */
    static final Duration SHORT_PATIENCE = Duration.ofSeconds(5);

    /** Outlasts the restart of a proxy that has been answering. */
    private static final Duration LONG_PATIENCE = Duration.ofSeconds(30);

    /** What to report, and from where. A source's figure overrides the subject's {@code cpu}. */
    record Plan(Identity who, Subject subject, List<Source> sources, Duration interval, Duration samplePeriod) {}

    private final Plan plan;
    private final List<Sampler> samplers;
    private final Sender sender;
    private final Notice noCpu;
    private final ScheduledExecutorService threads;
    private final List<Future<?>> tasks = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> gone = new CompletableFuture<>();

    /** Guarded by the monitor, so that nothing is announced after a goodbye. */
    private Subject.State state = Subject.State.RUNNING;

    private String instance = "";
    private @Nullable CompletableFuture<Void> goodbye;

    /** Wards that share their threads: one for each task that can block, and one that is therefore always free. */
    static List<Ward> all(List<Plan> plans, Uplink uplink) {
        int blocking = plans.stream()
                .mapToInt(plan -> plan.sources.size() + (plan.subject instanceof Probed ? 1 : 0))
                .sum();
        ScheduledExecutorService threads = Executors.newScheduledThreadPool(
                1 + blocking,
                new ThreadFactoryBuilder()
                        .setNameFormat("ward-%d")
                        .setDaemon(true)
                        .build());
        return plans.stream().map(plan -> new Ward(plan, uplink, threads)).toList();
    }

    private Ward(Plan plan, Uplink uplink, ScheduledExecutorService threads) {
        this.plan = plan;
        samplers = plan.sources.stream()
                .map(source -> new Sampler(plan.who, source))
                .toList();
        noCpu = new Notice(plan.who, "cpu is measured again");
        sender = new Sender(uplink, plan.who, plan.interval, this::measure, Clock.systemUTC(), new Random());
        this.threads = threads;
    }

    /** Whether a proxy has accepted a report from any of them. */
    static boolean anyHeard(List<Ward> wards) {
        return wards.stream().anyMatch(ward -> ward.sender.delivered() > 0);
    }

    synchronized void start() {
        watch();
        if (state == Subject.State.ENDED) {
            return;
        }
        sender.start();
        repeat(this::watch, WATCH_PERIOD);
        samplers.forEach(sampler -> repeat(sampler::sample, plan.samplePeriod));
    }

    Identity who() {
        return plan.who;
    }

    Sender sender() {
        return sender;
    }

    long failedSamples() {
        return samplers.stream().mapToLong(Sampler::failures).sum();
    }

    /** Completes once a goodbye has been heard, or has been tried for long enough. */
    CompletableFuture<Void> gone() {
        return gone;
    }

    /** Takes the endpoint out for good. Of several calls, the one whose patience ends first decides when to give up. */
    synchronized void sayGoodbye(String reason, Duration patience) {
        if (goodbye == null) {
            state = Subject.State.ENDED;
            LOG.info("{}: saying goodbye, since {}", plan.who, reason);
            goodbye = sender.leave();
            var unused = goodbye.whenComplete((heard, timeout) -> {
                if (timeout != null) {
                    LOG.warn("{}: no proxy heard the goodbye; the endpoint stays until it expires", plan.who);
                }
                close();
                gone.complete(null);
            });
        }
        var unused = goodbye.orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS);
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
        Subject.State next = plan.subject.state();
        if (next == Subject.State.RUNNING) {
            identify(plan.subject.instance());
        }
        become(next);
    }

    /** A restart between two looks shows only here. It is told at once, since the cold server has the old one's weight. */
    private synchronized void identify(String next) {
        if (next.isEmpty() || next.equals(instance)) {
            return;
        }
        sender.setInstance(next);
        if (!instance.isEmpty() && state == Subject.State.RUNNING) {
            LOG.info("{}: its process has restarted", plan.who);
            sender.announce(false);
        }
        instance = next;
    }

    private synchronized void become(Subject.State next) {
        if (next == state || state == Subject.State.ENDED) {
            return;
        }
        if (next == Subject.State.ENDED) {
            sayGoodbye("its process has ended", sender.delivered() > 0 ? LONG_PATIENCE : SHORT_PATIENCE);
        } else {
            state = next;
            boolean away = next == Subject.State.AWAY;
            LOG.info("{}: {}", plan.who, away ? "out of rotation, until its process runs and listens" : "in rotation");
            sender.announce(away);
        }
    }

    private synchronized boolean isRunning() {
        return state == Subject.State.RUNNING;
    }

    private Load measure() {
        if (!isRunning()) {
            return Load.NONE;
        }
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        try {
            Optional.ofNullable(plan.subject.cpu()).ifPresent(cpu -> figures.put(Figure.CPU, cpu));
            noCpu.clear();
        } catch (IOException e) {
            noCpu.raise("cpu is left out: " + e);
        }
        samplers.forEach(sampler -> figures.putAll(sampler.take()));
        return Figure.load(figures);
    }
}
