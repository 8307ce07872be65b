package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Listed;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.OptIns;
import io.evenkeel.sources.SourceSubscription;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The endpoints of Kubernetes Services. It has no lock: following and closing only hand a task to its thread, so they
 * may be called under a monitor that a listener takes.
 */
public final class KubernetesSource implements EndpointSource {
    static final String UNRESOLVED = "evenkeel.kubernetes.unresolved";

    private static final Logger LOG = LoggerFactory.getLogger(KubernetesSource.class);

    private final ScheduledExecutorService thread;
    private final MeterRegistry meters;
    private final EndpointSource elsewhere;
    /** By namespace. The map never changes. */
    private final Map<String, Scope> scopes = new HashMap<>();

    private Consumer<OptIns> optInListener = optIns -> {};
    private Annotations told = new Annotations(Set.of(), Set.of());

    /**
     * Nothing is dialled until {@link #watch}.
     *
     * @param namespaces empty for all
     * @param labels the keys of the pod labels to keep; empty for all
     * @param thread has exactly one thread
     * @param clock monotonic nanoseconds
     */
    public KubernetesSource(
            ApiServer server,
            Set<String> namespaces,
            Set<String> labels,
            ScheduledExecutorService thread,
            LongSupplier clock,
            MeterRegistry meters) {
        this.thread = thread;
        this.meters = meters;
        this.elsewhere = unavailable("--kubernetes-namespaces leaves out its namespace", meters);
        for (String namespace : namespaces.isEmpty() ? Set.of(Annotations.EVERYWHERE) : namespaces) {
            scopes.put(namespace, new Scope(server, namespace, labels, this::tell, thread, clock, meters));
        }
    }

    /** A source that never lists anything, and says why for each service that asks. */
    public static EndpointSource unavailable(String reason, MeterRegistry meters) {
        return (service, discovery, published, listener) -> {
            if (target(service, discovery).isPresent()) {
                meters.counter(UNRESOLVED).increment();
                LOG.warn("{}: its endpoints come from Kubernetes, but {}; the last list stands", service, reason);
            }
            return SourceSubscription.NONE;
        };
    }

    /** Watches the cluster until the result is closed, and tells the listener when the annotations change. Call once. */
    public SourceSubscription watch(Consumer<OptIns> listener) {
        thread.execute(() -> optInListener = listener);
        Future<?> supervision = thread.scheduleWithFixedDelay(
                () -> scopes.values().forEach(scope -> guard(scope::supervise)), 0, 1, TimeUnit.SECONDS);
        return () -> {
            supervision.cancel(false);
            thread.execute(() -> scopes.values().forEach(Scope::stop));
        };
    }

    @Override
    public SourceSubscription follow(
            String service, Discovery discovery, List<Endpoint> published, Consumer<List<Listed>> listener) {
        Discovery.Kubernetes target = target(service, discovery).orElse(null);
        if (target == null) {
            return SourceSubscription.NONE;
        }
        Scope scope = scopes.getOrDefault(target.namespace(), scopes.get(Annotations.EVERYWHERE));
        if (scope == null) {
            return elsewhere.follow(service, discovery, published, listener);
        }
        Follower follower = new Follower(service, target, published, listener, meters);
        thread.execute(() -> scope.add(follower));
        return () -> thread.execute(() -> scope.remove(follower));
    }

    /** An executor would swallow the exception, and with it the work that comes after. */
    static void guard(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            LOG.error("A step of Kubernetes discovery failed", e);
        }
    }

    /** An annotated Service follows from the name alone, so a worker can run it before it has reached Kubernetes. */
    private static Optional<Discovery.Kubernetes> target(String service, Discovery discovery) {
        if (discovery instanceof Discovery.OptedIn) {
            Key key = Annotations.key(service);
            return Optional.of(new Discovery.Kubernetes(key.namespace(), key.name(), ""));
        }
        return discovery instanceof Discovery.Kubernetes named ? Optional.of(named) : Optional.empty();
    }

    private void tell() {
        Set<String> services = new HashSet<>();
        Set<String> namespaces = new HashSet<>();
        scopes.forEach((namespace, scope) -> {
            Set<String> annotated = scope.annotated();
            if (annotated != null) {
                services.addAll(annotated);
                namespaces.add(namespace);
            }
        });
        Annotations latest = new Annotations(services, namespaces);
        if (!latest.equals(told)) {
            told = latest;
            guard(() -> optInListener.accept(latest.toOptIns()));
        }
    }
}
