package io.evenkeel.sources.health;

import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.sources.HealthSource.HealthSubscription;
import io.evenkeel.sources.dial.Destination;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** One service's probes. Its monitor guards them and their results, and is never held while the service is told. */
final class HealthCheckSubscription implements HealthSubscription {
    /** An endpoint that seems to be changing is probed this many times as often. */
    private static final int HURRY = 5;

    private final HealthCheckSource source;
    private final Runnable onChange;
    private final AtomicBoolean telling = new AtomicBoolean();
    private final Map<Address, ProbeLoop> loops = new HashMap<>();

    /** The last owner's table, until the settings are known. */
    private @Nullable RoutingTable published;

    private HealthStates states = new HealthStates(Set.of(), Set.of());

    HealthCheckSubscription(HealthCheckSource source, @Nullable RoutingTable published, Runnable onChange) {
        this.source = source;
        this.published = published;
        this.onChange = onChange;
    }

    @Override
    public synchronized void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        if (config.discovery() instanceof ServiceConfig.Discovery.Unknown) {
            // The file is missing, and may well ask for probes.
            return;
        }
        if (config.healthCheck().isEmpty()) {
            close();
            return;
        }
        if (published != null) {
            states = inherit(published);
            published = null;
        }
        HealthCheckSettings check = config.healthCheck().get();
        Map<Address, Destination> wanted = new HashMap<>();
        listed.forEach(endpoint -> wanted.put(endpoint.address(), destination(endpoint.address(), check, config)));
        for (ProbeLoop loop : List.copyOf(loops.values())) {
            if (!loop.check.equals(check) || !loop.destination.equals(wanted.get(loop.address))) {
                loop.stop();
            }
        }
        // A list is also empty until its names are resolved.
        if (!wanted.isEmpty()) {
            states.list(wanted.keySet());
        }
        wanted.forEach((address, to) -> loops.computeIfAbsent(address, key -> new ProbeLoop(key, to, check).start()));
    }

    @Override
    public synchronized Set<Address> unhealthy() {
        return published == null ? states.out() : published.notes().unhealthy();
    }

    @Override
    public synchronized List<Trouble> troubles() {
        if (loops.isEmpty()) {
            return List.of();
        }
        List<Trouble> troubles = new ArrayList<>();
        Map<Address, String> spared = states.spared();
        if (!spared.isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.HEALTH_CHECKS_IGNORED,
                            "Nearly all endpoints fail their health check, so the check itself may be at fault.")
                    .affecting(spared, cause -> cause)
                    .meanwhile("They stay in rotation.")
                    .nextStep("If they serve, see that workers can reach them, and that `health_check` is right."));
        }
        Map<Address, String> failing = states.failing();
        if (!failing.isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.ENDPOINTS_UNHEALTHY,
                            Trouble.count(failing.size(), "endpoint fails its", "endpoints fail their")
                                    + " health check.")
                    .affecting(failing, cause -> cause)
                    .meanwhile("Clients send them nothing, until they pass.")
                    .nextStep("Mend them, or take them off the list."));
        }
        Map<Address, ProbeLoop> unprobed = Maps.filterValues(loops, loop -> loop.overLimit);
        if (!unprobed.isEmpty()) {
            troubles.add(Trouble.of(TroubleKind.SOURCE_DEGRADED, "The worker is at its limit of endpoints to probe.")
                    .about("health_check")
                    .affecting(unprobed, loop -> "")
                    .meanwhile("These are not probed, and stay in rotation or out of it.")
                    .nextStep("Raise `--max-polled-endpoints`, or add workers."));
        }
        return troubles;
    }

    @Override
    public synchronized void close() {
        List.copyOf(loops.values()).forEach(ProbeLoop::stop);
        states = new HealthStates(Set.of(), Set.of());
        published = null;
    }

    /** An owner that knows nothing of probes keeps an unhealthy endpoint out of rotation, but drops the note of why. */
    private static HealthStates inherit(RoutingTable table) {
        Set<Address> out = new HashSet<>(table.notes().unhealthy());
        table.endpoints().stream()
                .filter(row -> row.weight() == 0
                        && !row.saidGoodbye()
                        && !table.drained().contains(row.address()))
                .forEach(row -> out.add(row.address()));
        return new HealthStates(
                table.endpoints().stream().map(Endpoint::address).collect(Collectors.toSet()), out);
    }

    private static Destination destination(Address address, HealthCheckSettings check, ServiceConfig config) {
        Optional<Boolean> tls = check.isTcp() ? check.tls().or(() -> Optional.of(false)) : check.tls();
        return Destination.of(
                address,
                check.port().orElse(address.port()),
                tls,
                config.clients().cluster());
    }

    private void tell() {
        if (!telling.getAndSet(true)) {
            source.changes.execute(() -> {
                telling.set(false);
                onChange.run();
            });
        }
    }

    /** Probes one endpoint again and again, one probe at a time. */
    private final class ProbeLoop {
        private final Address address;
        private final Destination destination;
        private final HealthCheckSettings check;
        /** The wait or the probe under way. */
        private final Disposable.Swap pending = Disposables.swap();

        private boolean hasPermit;
        private boolean overLimit;

        ProbeLoop(Address address, Destination destination, HealthCheckSettings check) {
            this.address = address;
            this.destination = destination;
            this.check = check;
        }

        /** At random, so that probes are spread over the interval. */
        ProbeLoop start() {
            after(ThreadLocalRandom.current().nextLong(pause().toNanos()));
            return this;
        }

        void stop() {
            pending.dispose();
            loops.remove(address);
            if (hasPermit) {
                source.permits.release();
            }
        }

        private void probe() {
            synchronized (HealthCheckSubscription.this) {
                if (pending.isDisposed()) {
                    return;
                }
                hasPermit = hasPermit || source.permits.tryAcquire();
                overLimit = !hasPermit;
                if (overLimit) {
                    source.overLimit.increment();
                    if (states.skip(address)) {
                        tell();
                    }
                    after(check.interval().toNanos());
                    return;
                }
                states.begin(address);
            }
            // The result comes on this thread, and so not before this returns.
            pending.replace(source.prober
                    .probe(destination, check)
                    .singleOptional()
                    .publishOn(source.timer)
                    .subscribe(this::take));
        }

        private void take(Optional<String> failure) {
            synchronized (HealthCheckSubscription.this) {
                if (pending.isDisposed()) {
                    return;
                }
                (failure.isEmpty() ? source.passed : source.failed).increment();
                if (states.end(address, failure.orElse(null))) {
                    tell();
                }
                after(pause().toNanos());
            }
        }

        private Duration pause() {
            return states.isChanging(address) ? check.interval().dividedBy(HURRY) : check.interval();
        }

        private void after(long nanos) {
            pending.replace(source.timer.schedule(() -> source.calls.add(this::probe), nanos, TimeUnit.NANOSECONDS));
        }
    }
}
