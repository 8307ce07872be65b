package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.Endpoint;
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
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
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
    private final EndpointSource unwatched;
    /** By namespace. The map never changes. */
    private final Map<String, NamespaceWatch> watches = new HashMap<>();

    private Consumer<Annotations> annotationListener = annotations -> {};
    private volatile BiConsumer<String, String> podListener = (namespace, pod) -> {};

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
        this.unwatched = unavailable("--kubernetes-namespaces leaves out its namespace", meters);
        for (String namespace : namespaces.isEmpty() ? Set.of(Annotations.EVERYWHERE) : namespaces) {
            watches.put(
                    namespace,
                    new NamespaceWatch(server, namespace, labels, this::tell, this::onPod, thread, clock, meters));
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

    /** The listener hears, on any thread, the namespace and name of each pod that changes in any way. Call before {@link #watch}. */
    public void onPodChanges(BiConsumer<String, String> listener) {
        podListener = listener;
    }

    /**
     * Watches the cluster until the result is closed, and tells the listener when the annotations change. Call once.
     *
     * @param settingsParser takes a service's name and the text of its settings
     */
    public SourceSubscription watch(
            BiFunction<String, String, OptIns.Settings> settingsParser, Consumer<OptIns> listener) {
        thread.execute(() -> annotationListener = new AnnotationReader(settingsParser, listener)::accept);
        Future<?> supervision = thread.scheduleWithFixedDelay(
                () -> watches.values().forEach(namespaceWatch -> runLogged(namespaceWatch::supervise)),
                0,
                1,
                TimeUnit.SECONDS);
        return () -> {
            supervision.cancel(false);
            thread.execute(() -> watches.values().forEach(NamespaceWatch::stop));
        };
    }

    @Override
    public SourceSubscription follow(
            String service, Discovery discovery, List<Endpoint> published, ListListener listener) {
        Discovery.Kubernetes target = target(service, discovery).orElse(null);
        if (target == null) {
            return SourceSubscription.NONE;
        }
        NamespaceWatch namespaceWatch = watches.getOrDefault(target.namespace(), watches.get(Annotations.EVERYWHERE));
        if (namespaceWatch == null) {
            return unwatched.follow(service, discovery, published, listener);
        }
        ServiceSubscriber subscriber = new ServiceSubscriber(service, target, published, listener, meters);
        thread.execute(() -> namespaceWatch.add(subscriber));
        return () -> thread.execute(() -> namespaceWatch.remove(subscriber));
    }

    /** An executor would swallow the exception, and with it the work that comes after. */
    static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            LOG.error("A step of Kubernetes discovery failed", e);
        }
    }

    /** An annotated Service follows from the name alone, so a worker can run it before it has reached Kubernetes. */
    public static Optional<Discovery.Kubernetes> target(String service, Discovery discovery) {
        if (discovery instanceof Discovery.OptedIn) {
            ObjectKey key = Annotations.key(service);
            return Optional.of(new Discovery.Kubernetes(key.namespace(), key.name(), ""));
        }
        return discovery instanceof Discovery.Kubernetes named ? Optional.of(named) : Optional.empty();
    }

    private void onPod(ObjectKey pod) {
        podListener.accept(pod.namespace(), pod.name());
    }

    private void tell() {
        Map<String, String> services = new HashMap<>();
        Set<String> namespaces = new HashSet<>();
        watches.forEach((namespace, namespaceWatch) -> {
            Map<String, String> annotated = namespaceWatch.annotated();
            if (annotated != null) {
                services.putAll(annotated);
                namespaces.add(namespace);
            }
        });
        runLogged(() -> annotationListener.accept(new Annotations(services, namespaces)));
    }
}
