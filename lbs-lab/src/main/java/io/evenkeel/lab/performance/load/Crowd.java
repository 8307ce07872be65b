package io.evenkeel.lab.performance.load;

import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.evenkeel.lab.harness.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Makes subscribers to random services, and counts those that have not had all of their assignments yet. */
public final class Crowd {
    private final Random random = new Random(1);
    private final int services;
    private final int subscriptions;
    private final AtomicInteger unserved = new AtomicInteger();
    private int made;

    public Crowd(int services, int subscriptions) {
        this.services = services;
        this.subscriptions = subscriptions;
    }

    /** They alternate between the two protocols. */
    public List<Subscriber> more(int count) {
        unserved.addAndGet(count);
        return Stream.generate(this::next).limit(count).toList();
    }

    public void awaitServed(Swarm swarm) {
        Lab.await("every client to have its assignments")
                .pollInterval(Duration.ofMillis(10))
                .until(() -> {
                    swarm.requireHealthy();
                    return unserved.get() == 0;
                });
    }

    private Subscriber next() {
        List<String> wanted = Services.names(Services.some(random, subscriptions, services));
        List<String> missing = new ArrayList<>(wanted);
        made++;
        return new Subscriber(
                made % 2 == 0 ? Subscriber.Protocol.SOTW : Subscriber.Protocol.DELTA,
                "client-" + made,
                wanted,
                assignment -> {
                    if (!missing.isEmpty()
                            && missing.remove(assignment
                                    .seek(ClusterLoadAssignment.CLUSTER_NAME_FIELD_NUMBER)
                                    .text())
                            && missing.isEmpty()) {
                        unserved.decrementAndGet();
                    }
                });
    }
}
