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
final class Lane {
    /** The transport writes between tasks. Few enough that it finds the bytes in the cache, and clients start early. */
    private static final int STREAMS_PER_TASK = 16;

    /** Up to this many followers on one connection are an immutable list, which is smaller and quicker to walk than a set. */
    private static final int FEW = 32;

    private final Executor thread;
    private final Set<XdsStream> streams = ConcurrentHashMap.newKeySet();
    /** By service and connection. */
    private final Map<String, Map<String, Collection<XdsStream>>> followers = new ConcurrentHashMap<>();

    // Guarded by the lane's monitor. Changes that come faster than the thread takes them merge here.
    private Map<String, Long> reweighted = new HashMap<>();
    private Set<String> reshaped = new HashSet<>();
    private boolean everyone;
    private boolean running;

    /** The connections with news. Only the lane's task uses it, and there is one at a time. */
    private final Map<String, Visit> due = new LinkedHashMap<>();

    /** A service's new weights, for its followers on one connection. */
    private record News(long since, Collection<XdsStream> followers) {
        News then(News later) {
            return new News(since, later.followers);
        }
    }

    /** What one connection is owed. Its streams are told only now, so that each is fetched from memory once. */
    private static final class Visit {
        final Map<String, News> reweighted = new HashMap<>();
        final List<XdsStream> streams = new ArrayList<>();

        /** All of the news is noted before any is sent, so that a client gets one response for it. */
        void pay() {
            reweighted.forEach((service, news) -> {
                for (XdsStream stream : news.followers()) {
                    if (stream.assignmentChanged(service, news.since())) {
                        streams.add(stream);
                    }
                }
            });
            streams.forEach(XdsStream::push);
        }
    }

    Lane(Executor thread) {
        this.thread = thread;
    }

    Set<XdsStream> streams() {
        return streams;
    }

    Stream<XdsStream> followers(String service) {
        return followers.getOrDefault(service, Map.of()).values().stream().flatMap(Collection::stream);
    }

    void follow(String service, XdsStream stream) {
        edit(service, stream.peer(), all -> all.add(stream));
    }

    void unfollow(String service, XdsStream stream) {
        edit(service, stream.peer(), all -> all.remove(stream));
    }

    private void edit(String service, String connection, Consumer<Set<XdsStream>> change) {
        followers.compute(service, (name, present) -> {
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
                    .forEach(stream -> visit(stream.peer()).streams.add(stream));
        }
        weights.forEach((service, at) -> followers
                .getOrDefault(service, Map.of())
                .forEach((connection, together) ->
                        visit(connection).reweighted.merge(service, new News(at, together), News::then)));
    }

    private Visit visit(String connection) {
        return due.computeIfAbsent(connection, first -> new Visit());
    }

    private void send() {
        Iterator<Visit> visits = due.values().iterator();
        for (int sent = 0; sent < STREAMS_PER_TASK && visits.hasNext(); ) {
            Visit visit = visits.next();
            visits.remove();
            visit.pay();
            sent += visit.streams.size();
        }
    }
}
