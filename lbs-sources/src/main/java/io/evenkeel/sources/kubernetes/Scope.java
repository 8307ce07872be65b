package io.evenkeel.sources.kubernetes;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The mirrors of one namespace, or of all, and those who follow Services there. Changes are gathered until the thread
 * has nothing older to do, so a burst costs each follower one update.
 */
final class Scope {
    private final ScheduledExecutorService thread;
    private final LongSupplier clock;
    private final Runnable onAnnotations;
    private final Outage outage;
    private final Mirror<Service, ServiceFacts> services;
    private final Mirror<EndpointSlice, Slice> slices;
    private final Mirror<Pod, PodFacts> pods;
    private final Map<String, Mirror<?, ?>> mirrors;

    private final Map<Key, SortedMap<String, Slice>> slicesByService = new HashMap<>();
    private final Set<String> annotated = new HashSet<>();
    private final SetMultimap<Key, Follower> byService = HashMultimap.create();
    private final SetMultimap<String, Follower> byNamespace = HashMultimap.create();
    private final Set<Follower> due = new LinkedHashSet<>();
    private final Map<Follower, Future<?>> reviews = new HashMap<>();
    private boolean annotationsDue;
    private boolean flushing;
    private boolean podsAnswered;

    Scope(
            ApiServer server,
            String namespace,
            Set<String> labels,
            Runnable onAnnotations,
            ScheduledExecutorService thread,
            LongSupplier clock,
            MeterRegistry meters) {
        this.thread = thread;
        this.clock = clock;
        this.onAnnotations = onAnnotations;
        outage = new Outage(server.url(), namespace, meters);
        services = new Mirror<>(
                () -> server.services(namespace), ServiceFacts::of, this::onService, this::onState, thread);
        slices = new Mirror<>(() -> server.slices(namespace), Slice::of, this::onSlice, this::onState, thread);
        pods = new Mirror<>(
                () -> server.podMetadata(namespace),
                pod -> PodFacts.of(pod.getMetadata(), labels),
                (key, before, after) -> onPod(key),
                this::onState,
                thread);
        mirrors = Map.of("services", services, "endpointslices", slices, "pods", pods);
    }

    void supervise() {
        long now = clock.getAsLong();
        mirrors.values().forEach(mirror -> mirror.supervise(now));
        outage.observe(mirrors);
    }

    void stop() {
        mirrors.values().forEach(Mirror::stop);
    }

    void add(Follower follower) {
        byService.put(follower.target(), follower);
        byNamespace.put(follower.target().namespace(), follower);
        touch(List.of(follower));
    }

    void remove(Follower follower) {
        byService.remove(follower.target(), follower);
        byNamespace.remove(follower.target().namespace(), follower);
        due.remove(follower);
        cancelReview(follower);
    }

    /** Null while it is not known. */
    @Nullable
    Set<String> annotated() {
        return services.isCurrent() ? annotated : null;
    }

    private void onService(Key key, @Nullable ServiceFacts before, @Nullable ServiceFacts after) {
        String name = Annotations.name(key);
        annotationsDue |= (after != null && after.optsIn()) ? annotated.add(name) : annotated.remove(name);
        touch(byService.get(key));
    }

    private void onSlice(Key key, @Nullable Slice before, @Nullable Slice after) {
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

    private void onPod(Key key) {
        touch(byNamespace.get(key.namespace()).stream()
                .filter(follower -> follower.lists(key.name()))
                .toList());
    }

    private void onState() {
        podsAnswered |= pods.isCurrent() || pods.trouble() != null;
        annotationsDue = true;
        touch(List.of());
    }

    private void touch(Iterable<Follower> followers) {
        followers.forEach(due::add);
        if (!flushing) {
            flushing = true;
            thread.execute(this::flush);
        }
    }

    private void flush() {
        flushing = false;

        // A stale copy could undo what the previous owner published. Labels are worth one wait, but no outage.
        if (services.isCurrent() && slices.isCurrent() && podsAnswered) {
            List<Follower> batch = List.copyOf(due);
            due.clear();
            batch.forEach(follower -> KubernetesSource.guard(() -> update(follower)));
        }
        // After the lists, so that a deleted Service is emptied before its worker stops listening.
        if (annotationsDue) {
            annotationsDue = false;
            onAnnotations.run();
        }
    }

    private void update(Follower follower) {
        Key key = follower.target();
        long now = clock.getAsLong();
        cancelReview(follower);
        follower.update(
                        services.get(key),
                        slicesByService.getOrDefault(key, Collections.emptySortedMap()),
                        pod -> pods.get(new Key(key.namespace(), pod)),
                        now)
                .ifPresent(at -> reviews.put(
                        follower, thread.schedule(() -> touch(List.of(follower)), at - now, TimeUnit.NANOSECONDS)));
    }

    private void cancelReview(Follower follower) {
        Future<?> review = reviews.remove(follower);
        if (review != null) {
            review.cancel(false);
        }
    }
}
