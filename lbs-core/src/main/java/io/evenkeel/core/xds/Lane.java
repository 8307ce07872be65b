package io.evenkeel.core.xds;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * The streams whose connections one thread serves. Pushes run on that thread, so nothing is handed between threads, and
 * they go connection by connection, so that all of a connection's news leaves in one write.
 */
final class Lane {
    /** The transport writes between tasks. Few enough that it finds the bytes in the cache, and clients start early. */
    private static final int STREAMS_PER_TASK = 16;

    private final Executor thread;
    private final Set<XdsStream<?>> streams = ConcurrentHashMap.newKeySet();
    private final Map<String, Set<XdsStream<?>>> followers = new ConcurrentHashMap<>();

    // Guarded by the lane's monitor. Changes that come faster than the thread takes them merge here.
    private Map<String, Long> reweighted = new HashMap<>();
    private Set<String> reshaped = new HashSet<>();
    private boolean everyone;
    private boolean running;

    /** Streams with news, by connection. Only the lane's task uses it, and there is one at a time. */
    private final Map<String, List<XdsStream<?>>> due = new LinkedHashMap<>();

    Lane(Executor thread) {
        this.thread = thread;
    }

    Set<XdsStream<?>> streams() {
        return streams;
    }

    Set<XdsStream<?>> followers(String service) {
        return followers.getOrDefault(service, Set.of());
    }

    void follow(String service, XdsStream<?> stream) {
        followers.compute(service, (name, present) -> {
            Set<XdsStream<?>> all = present == null ? ConcurrentHashMap.newKeySet() : present;
            all.add(stream);
            return all;
        });
    }

    void unfollow(String service, XdsStream<?> stream) {
        followers.computeIfPresent(service, (name, all) -> all.remove(stream) && all.isEmpty() ? null : all);
    }

    /** With {@code all}, even a stream that none of the services concerns looks at the catalog again. */
    void announce(Set<String> newWeights, Set<String> newShapes, boolean all, long now) {
        synchronized (this) {
            newWeights.stream().filter(followers::containsKey).forEach(service -> reweighted.putIfAbsent(service, now));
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
            mark();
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

    /** All of the news is noted before any is sent, so that a client gets one response for it. */
    private void mark() {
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
            streams.forEach(stream -> enlist(stream, stream.changed(shapes)));
        }
        weights.forEach((service, at) -> {
            for (XdsStream<?> stream : followers(service)) {
                enlist(stream, stream.assignmentChanged(service, at));
            }
        });
    }

    private void enlist(XdsStream<?> stream, boolean newlyDue) {
        if (newlyDue) {
            due.computeIfAbsent(stream.peer(), connection -> new ArrayList<>()).add(stream);
        }
    }

    private void send() {
        Iterator<List<XdsStream<?>>> connections = due.values().iterator();
        for (int sent = 0; sent < STREAMS_PER_TASK && connections.hasNext(); ) {
            List<XdsStream<?>> together = connections.next();
            connections.remove();
            together.forEach(XdsStream::push);
            sent += together.size();
        }
    }
}
