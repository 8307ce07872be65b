package io.evenkeel.sources.pods;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A directory of the pods in a map, whose thread is the test's. Nothing is dialled. */
public final class FakePods {
    public final Map<String, PodSpec> specs = new HashMap<>();
    public final List<Set<String>> reads = new ArrayList<>();
    public IOException failure;

    private final Queue<Runnable> tasks = new ArrayDeque<>();

    /** It keeps its tasks for {@link #settle}, and those with a delay for {@link #pause}. */
    public final ScheduledExecutorService thread = new ScheduledThreadPoolExecutor(0) {
        @Override
        public void execute(Runnable task) {
            tasks.add(task);
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            delayed.add(task);
            return null;
        }
    };

    private final List<Runnable> delayed = new ArrayList<>();

    public final PodDirectory directory = new PodDirectory(this::read, thread, MoreExecutors.directExecutor());

    public static List<DiscoveredEndpoint> listed(int count) {
        return IntStream.range(0, count).mapToObj(i -> endpoint(i, "first")).toList();
    }

    public static DiscoveredEndpoint endpoint(int pod, String uid) {
        return new DiscoveredEndpoint(
                Address.parse("127.0.0." + (pod + 1) + ":80"), "pod-" + pod, "", Map.of(), 1, "", uid);
    }

    public void settle() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    /** Lets the pause after a read pass. */
    public void pause() {
        settle();
        tasks.addAll(delayed);
        delayed.clear();
        settle();
    }

    private Map<String, PodSpec> read(String namespace, Set<String> names, Map<String, String> labels)
            throws IOException {
        reads.add(names);
        if (failure != null) {
            throw failure;
        }
        return Map.copyOf(Maps.filterKeys(specs, names::contains));
    }
}
