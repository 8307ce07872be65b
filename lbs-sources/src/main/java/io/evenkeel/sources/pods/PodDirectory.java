package io.evenkeel.sources.pods;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link PodSpec} of each pod that a service lists. A pod is read when it is first listed, and again when it changes.
 * While reads fail, what was last read stands. All but {@link #changed} must be called on its thread.
 */
public final class PodDirectory {
    /** Bounds what one service costs the API server, however its pods churn. */
    static final int MAX_READ_BY_NAME = 20;

    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(15);

    /** A slice that was written by hand may call anything a pod. */
    private static final Pattern POD_NAME = Pattern.compile("[-.a-z0-9]{1,253}");

    private final PodReader reader;
    private final ScheduledExecutorService thread;
    private final Executor reads;
    private final SetMultimap<String, ListedPods> byNamespace = HashMultimap.create();

    /**
     * @param thread has exactly one
     * @param reads may block; each service has at most one task there
     */
    public PodDirectory(PodReader reader, ScheduledExecutorService thread, Executor reads) {
        this.reader = reader;
        this.thread = thread;
        this.reads = reads;
    }

    public void changed(String namespace, String pod) {
        thread.execute(() -> byNamespace.get(namespace).forEach(pods -> pods.changed(pod)));
    }

    /** {@code onRead} is run after each read. */
    public ListedPods follow(String namespace, Runnable onRead) {
        ListedPods pods = new ListedPods(namespace, onRead);
        byNamespace.put(namespace, pods);
        return pods;
    }

    /** Those of one service. */
    public final class ListedPods {
        private final String namespace;
        private final Runnable onRead;
        private final Map<String, PodSpec> specs = new HashMap<>();
        private final Set<String> due = new LinkedHashSet<>();
        private Map<String, DiscoveredEndpoint> listed = Map.of();
        private Set<String> reading = Set.of();
        private @Nullable ReadFailure failure;

        /** During a read, and the pause after it. */
        private boolean busy;

        private ListedPods(String namespace, Runnable onRead) {
            this.namespace = namespace;
            this.onRead = onRead;
        }

        public void list(List<DiscoveredEndpoint> endpoints) {
            Map<String, DiscoveredEndpoint> before = listed;
            listed = new HashMap<>();
            for (DiscoveredEndpoint endpoint : endpoints) {
                String name = endpoint.hostname();
                DiscoveredEndpoint known = before.get(name);
                if (POD_NAME.matcher(name).matches()
                        && listed.putIfAbsent(name, endpoint) == null
                        && (known == null || !known.instance().equals(endpoint.instance()))) {
                    specs.remove(name);
                    due.add(name);
                }
            }
            specs.keySet().retainAll(listed.keySet());
            due.retainAll(listed.keySet());
            readSome();
        }

        /** Empty for an endpoint that is no pod, or has yet to be read. */
        public Optional<PodSpec> spec(DiscoveredEndpoint endpoint) {
            return Optional.ofNullable(specs.get(endpoint.hostname()));
        }

        /** Whether it is being read, or soon will be. */
        public boolean isAwaited(DiscoveredEndpoint endpoint) {
            return failure == null && (due.contains(endpoint.hostname()) || reading.contains(endpoint.hostname()));
        }

        /** Of the last read. */
        public Optional<ReadFailure> failure() {
            return Optional.ofNullable(failure);
        }

        public void close() {
            list(List.of());
            byNamespace.remove(namespace, this);
        }

        private void changed(String pod) {
            if (listed.containsKey(pod)) {
                due.add(pod);
                readSome();
            }
        }

        /** Where much of a service is due, as for a new owner, one list by label is cheaper than a read for each pod. */
        private void readSome() {
            if (busy || due.isEmpty()) {
                return;
            }
            busy = true;
            boolean together = 4 * due.size() > listed.size();
            Set<String> names = Set.copyOf(
                    due.stream().limit(together ? due.size() : MAX_READ_BY_NAME).toList());
            due.removeAll(names);
            reading = names;
            Map<String, String> labels = commonLabels(names);
            reads.execute(() -> {
                try {
                    Map<String, PodSpec> found = new HashMap<>();
                    for (Set<String> batch : together
                            ? List.of(names)
                            : names.stream().map(Set::of).toList()) {
                        found.putAll(reader.read(namespace, batch, labels));
                    }
                    thread.execute(() -> end(names, found, null));
                } catch (IOException | RuntimeException e) {
                    ReadFailure why = ReadFailure.of("the API server", e, "check that the API server is well");
                    thread.execute(() -> end(names, Map.of(), why));
                }
            });
        }

        private void end(Set<String> names, Map<String, PodSpec> found, @Nullable ReadFailure why) {
            failure = why;
            reading = Set.of();
            if (why == null) {
                specs.keySet().removeAll(names);
                specs.putAll(found);
                specs.keySet().retainAll(listed.keySet());
            } else {
                names.stream().filter(listed::containsKey).forEach(due::add);
            }
            Runnable resume = () -> {
                busy = false;
                readSome();
            };
            var unused = thread.schedule(
                    resume, (why == null ? PAUSE : PAUSE_AFTER_FAILURE).toMillis(), TimeUnit.MILLISECONDS);
            onRead.run();
        }

        private Map<String, String> commonLabels(Set<String> names) {
            return listed.values().stream()
                    .filter(pod -> names.contains(pod.hostname()))
                    .map(DiscoveredEndpoint::labels)
                    .reduce((some, other) -> Maps.difference(some, other).entriesInCommon())
                    .orElse(Map.of());
        }
    }
}
