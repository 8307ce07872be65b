package io.evenkeel.sources.health;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.sources.HealthSource;
import io.evenkeel.sources.dial.CallQueue;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.dial.EndpointDialer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Probes the endpoints of services that have {@code health_check}. It holds what all the services of one worker share. Each
 * endpoint keeps a permit for one connection for as long as it is listed, so one that hangs takes nothing from another.
 */
public final class HealthCheckSource implements HealthSource {
    final Prober prober;
    final CallQueue calls;
    final Semaphore permits;
    final Scheduler timer;
    final Executor changes;
    final Counter passed;
    final Counter failed;
    final Counter overLimit;

    /**
     * @param timer has exactly one thread
     * @param changes tells services of news, and so may have to wait for a round, which must not delay a probe
     */
    public HealthCheckSource(
            EndpointClient client,
            EndpointDialer dialer,
            int maxEndpoints,
            ScheduledExecutorService timer,
            Executor changes,
            MeterRegistry meters) {
        this.timer = Schedulers.fromExecutorService(timer);
        this.changes = changes;
        prober = new Prober(client, dialer, this.timer);
        calls = client.queue(timer);
        permits = new Semaphore(maxEndpoints);
        passed = meters.counter("evenkeel.health.probes", "result", "passed");
        failed = meters.counter("evenkeel.health.probes", "result", "failed");
        overLimit = meters.counter("evenkeel.health.probes", "result", "over_limit");
    }

    @Override
    public HealthSubscription subscribe(String service, @Nullable RoutingTable published, Runnable onChange) {
        return new HealthCheckSubscription(this, published, onChange);
    }
}
