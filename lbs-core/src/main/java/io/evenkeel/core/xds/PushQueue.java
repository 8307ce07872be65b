package io.evenkeel.core.xds;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The streams whose connections one thread serves. Pushes run on that thread, so nothing is handed between threads, and
 * they go connection by connection, so that all of a connection's news leaves in one write.
 */
final class PushQueue {
    /** The transport writes between tasks. Few enough that it finds the bytes in the cache, and clients start early. */
    private static final int STREAMS_PER_TASK = 16;

    /** Up to this many subscribers on one connection are an immutable list, which is smaller and quicker to walk than a set. */
    private static final int FEW = 32;

    private final Executor thread;
    private final Set<XdsStream> streams = ConcurrentHashMap.newKeySet();
    /** By service and connection. */
    private final Map<String, Map<String, Collection<XdsStream>>> subscribers = new ConcurrentHashMap<>();

    // Guarded by the queue's monitor. Changes that come faster than the thread takes them merge here.
    private Map<String, Long> reweighted = new HashMap<>();
    private Set<String> reshaped = new HashSet<>();
    private boolean everyone;
    private boolean running;

    /** The connections with news. Only the queue's task uses it, and there is one at a time. */
    private final Map<String, ConnectionPush> due = new LinkedHashMap<>();

    /** A service's new weights, for its subscribers on one connection. */
    private record WeightChange(long since, Collection<XdsStream> subscribers) {
        WeightChange then(WeightChange later) {
            return new WeightChange(since, later.subscribers);
        }
    }

    /** What one connection is owed. Its streams are told only now, so that each is fetched from memory once. */
    private static final class ConnectionPush {
        final Map<String, WeightChange> reweighted = new HashMap<>();
        final List<XdsStream> streams = new ArrayList<>();

        /** All of the news is noted before any is sent, so that a client gets one response for it. */
        void send() {
            reweighted.forEach((service, change) -> {
                for (XdsStream stream : change.subscribers()) {
                    if (stream.assignmentChanged(service, change.since())) {
                        streams.add(stream);
                    }
                }
            });
            streams.forEach(XdsStream::push);
        }
    }

    PushQueue(Executor thread) {
        this.thread = thread;
    }

    Set<XdsStream> streams() {
        return streams;
    }

    Stream<XdsStream> subscribers(String service) {
        return subscribers.getOrDefault(service, Map.of()).values().stream().flatMap(Collection::stream);
    }

    int connections(String service) {
        return subscribers.getOrDefault(service, Map.of()).size();
    }

    void addSubscriber(String service, XdsStream stream) {
        edit(service, stream.peer(), all -> all.add(stream));
    }

    void removeSubscriber(String service, XdsStream stream) {
        edit(service, stream.peer(), all -> all.remove(stream));
    }

    private void edit(String service, String connection, Consumer<Set<XdsStream>> change) {
        subscribers.compute(service, (name, present) -> {
            Map<String, Collection<XdsStream>> connections = present == null ? new ConcurrentHashMap<>() : present;
            Collection<XdsStream> before = connections.getOrDefault(connection, List.of());
            Set<XdsStream> all = before instanceof Set<XdsStream> many ? many : Sets.newConcurrentHashSet(before);
            change.accept(all);
            connections.compute(
                    connection, (same, old) -> all.isEmpty() ? null : all.size() > FEW ? all : List.copyOf(all));
            return connections.isEmpty() ? null : connections;
        });
    }

    /** With {@code all}, even a stream that none of the services concerns looks at the catalog again. */
    void announce(Set<String> newWeights, Set<String> newShapes, boolean all, long now) {
        synchronized (this) {
            newWeights.stream()
                    .filter(subscribers::containsKey)
                    .forEach(service -> reweighted.putIfAbsent(service, now));
            reshaped.addAll(newShapes);
            everyone |= all;
            if (running || !hasNews()) {
                return;
            }
            running = true;
        }
        thread.execute(this::work);
    }

    private synchronized boolean hasNews() {
        return everyone || !reweighted.isEmpty() || !reshaped.isEmpty();
    }

    private void work() {
        try {
            plan();
            send();
        } finally {
            if (goesOn()) {
                thread.execute(this::work);
            }
        }
    }

    private synchronized boolean goesOn() {
        running = !due.isEmpty() || hasNews();
        return running;
    }

    private void plan() {
        Map<String, Long> weights;
        Set<String> shapes;
        boolean all;
        synchronized (this) {
            if (!hasNews()) {
                return;
            }
            weights = reweighted;
            shapes = reshaped;
            all = everyone || !reshaped.isEmpty();
            reweighted = new HashMap<>();
            reshaped = new HashSet<>();
            everyone = false;
        }
        if (all) {
            streams.stream()
                    .filter(stream -> stream.changed(shapes))
                    .forEach(stream -> pushTo(stream.peer()).streams.add(stream));
        }
        weights.forEach((service, at) -> subscribers
                .getOrDefault(service, Map.of())
                .forEach((connection, together) -> pushTo(connection)
                        .reweighted
                        .merge(service, new WeightChange(at, together), WeightChange::then)));
    }

    private ConnectionPush pushTo(String connection) {
        return due.computeIfAbsent(connection, first -> new ConnectionPush());
    }

    private void send() {
        Iterator<ConnectionPush> pushes = due.values().iterator();
        for (int sent = 0; sent < STREAMS_PER_TASK && pushes.hasNext(); ) {
            ConnectionPush push = pushes.next();
            pushes.remove();
            push.send();
            sent += push.streams.size();
        }
    }
}
