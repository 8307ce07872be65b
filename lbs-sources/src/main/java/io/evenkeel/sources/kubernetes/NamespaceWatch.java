package io.evenkeel.sources.kubernetes;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The caches of one namespace, or of all, and those who follow Services there. Changes are gathered until the thread
 * has nothing older to do, so a burst costs each subscriber one update.
 */
final class NamespaceWatch {
    private final ScheduledExecutorService thread;
    private final LongSupplier clock;
    private final Runnable onAnnotations;
    private final OutageLog outageLog;
    private final ObjectCache<Service, ServiceFacts> services;
    private final ObjectCache<EndpointSlice, Slice> slices;
    private final ObjectCache<Pod, PodFacts> pods;
    private final Map<String, ObjectCache<?, ?>> caches;

    private final Map<ObjectKey, SortedMap<String, Slice>> slicesByService = new HashMap<>();
    private final Map<String, String> annotated = new HashMap<>();
    private final SetMultimap<ObjectKey, ServiceSubscriber> byService = HashMultimap.create();
    private final SetMultimap<String, ServiceSubscriber> byNamespace = HashMultimap.create();
    private final Set<ServiceSubscriber> due = new LinkedHashSet<>();
    private final Map<ServiceSubscriber, Future<?>> reviews = new HashMap<>();
    private boolean annotationsDue;
    private boolean flushing;
    private boolean podsAnswered;

    NamespaceWatch(
            ApiServer server,
            String namespace,
            Set<String> labels,
            Runnable onAnnotations,
            Consumer<ObjectKey> onPodChange,
            ScheduledExecutorService thread,
            LongSupplier clock,
            MeterRegistry meters) {
        this.thread = thread;
        this.clock = clock;
        this.onAnnotations = onAnnotations;
        outageLog = new OutageLog(server.url(), namespace, meters);
        services = new ObjectCache<>(
                () -> server.services(namespace), ServiceFacts::of, this::onService, this::onState, thread);
        slices = new ObjectCache<>(() -> server.slices(namespace), Slice::of, this::onSlice, this::onState, thread);
        pods = new ObjectCache<>(
                () -> server.podMetadata(namespace),
                pod -> {
                    // Its metadata shows that a pod has changed, even where it does not show how.
                    onPodChange.accept(ObjectKey.of(pod));
                    return PodFacts.of(pod.getMetadata(), labels);
                },
                (key, before, after) -> {
                    if (after == null) {
                        onPodChange.accept(key);
                    }
                    onPod(key);
                },
                this::onState,
                thread);
        caches = Map.of("services", services, "endpointslices", slices, "pods", pods);
    }

    void supervise() {
        long now = clock.getAsLong();
        caches.values().forEach(cache -> cache.supervise(now));
        outageLog.observe(caches);
    }

    void stop() {
        caches.values().forEach(ObjectCache::stop);
    }

    void add(ServiceSubscriber subscriber) {
        byService.put(subscriber.target(), subscriber);
        byNamespace.put(subscriber.target().namespace(), subscriber);
        touch(List.of(subscriber));
    }

    void remove(ServiceSubscriber subscriber) {
        byService.remove(subscriber.target(), subscriber);
        byNamespace.remove(subscriber.target().namespace(), subscriber);
        due.remove(subscriber);
        cancelReview(subscriber);
    }

    /** As {@link Annotations#services}. Null while it is not known. */
    @Nullable
    Map<String, String> annotated() {
        return services.isCurrent() ? annotated : null;
    }

    private void onService(ObjectKey key, @Nullable ServiceFacts before, @Nullable ServiceFacts after) {
        String name = Annotations.name(key);
        annotationsDue |= (after != null && after.optsIn())
                ? !after.settings().equals(annotated.put(name, after.settings()))
                : annotated.remove(name) != null;
        touch(byService.get(key));
    }

    private void onSlice(ObjectKey key, @Nullable Slice before, @Nullable Slice after) {
        if (before != null) {
            slicesByService.computeIfPresent(before.service(), (service, own) -> {
                own.remove(key.name());
                return own.isEmpty() ? null : own;
            });
            touch(byService.get(before.service()));
        }
        if (after != null) {
            slicesByService
                    .computeIfAbsent(after.service(), service -> new TreeMap<>())
                    .put(key.name(), after);
            touch(byService.get(after.service()));
        }
    }

    private void onPod(ObjectKey key) {
        touch(byNamespace.get(key.namespace()).stream()
                .filter(subscriber -> subscriber.lists(key.name()))
                .toList());
    }

    private void onState() {
        podsAnswered |= pods.isCurrent() || pods.trouble() != null;
        annotationsDue = true;
        touch(List.of());
    }

    private void touch(Iterable<ServiceSubscriber> subscribers) {
        subscribers.forEach(due::add);
        if (!flushing) {
            flushing = true;
            thread.execute(this::flush);
        }
    }

    private void flush() {
        flushing = false;

        // A stale copy could undo what the previous owner published. Labels are worth one wait, but no outage.
        if (services.isCurrent() && slices.isCurrent() && podsAnswered) {
            List<ServiceSubscriber> batch = List.copyOf(due);
            due.clear();
            batch.forEach(subscriber -> KubernetesSource.runLogged(() -> update(subscriber)));
        }
        // After the lists, so that a deleted Service is emptied before its worker stops listening.
        if (annotationsDue) {
            annotationsDue = false;
            onAnnotations.run();
        }
    }

    private void update(ServiceSubscriber subscriber) {
        ObjectKey key = subscriber.target();
        long now = clock.getAsLong();
        cancelReview(subscriber);
        SortedMap<String, Slice> own = slicesByService.getOrDefault(key, Collections.emptySortedMap());
        Function<String, @Nullable PodFacts> podNamed = pod -> pods.get(new ObjectKey(key.namespace(), pod));
        subscriber
                .update(services.get(key), own, podNamed, now)
                .ifPresent(at -> reviews.put(
                        subscriber, thread.schedule(() -> touch(List.of(subscriber)), at - now, TimeUnit.NANOSECONDS)));
        subscriber.tellDeleted(own.values(), pods.isCurrent() ? pod -> podNamed.apply(pod) != null : null);
    }

    private void cancelReview(ServiceSubscriber subscriber) {
        Future<?> review = reviews.remove(subscriber);
        if (review != null) {
            review.cancel(false);
        }
    }
}
