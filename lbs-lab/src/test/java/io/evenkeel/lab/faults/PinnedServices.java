package io.evenkeel.lab.faults;

import com.google.common.collect.Maps;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One service for each worker whose table should never change: static weights of 99 and 1, and a third endpoint that is
 * drained. They are host names, so that a new owner does not know the list at once. Nobody calls them.
 */
record PinnedServices(Set<String> names) {
    static final Map<String, Integer> IN_ROTATION = Map.of("127.0.0.1:1", 19_800, "127.0.0.1:2", 200);

    private static final String FILE = """
            strategy: static
            endpoints:
              - {address: 'localhost:1', weight: 99}
              - {address: 'localhost:2', weight: 1}
              - {address: 'localhost:3', weight: 50}
            """;

    /** Returns once every worker serves them so. */
    static PinnedServices create(Datacenter datacenter) {
        Set<String> names = datacenter.workers().stream()
                .map(worker -> datacenter.serviceOf(worker, "pinned-"))
                .collect(Collectors.toSet());
        names.forEach(name -> datacenter.server(Datacenter.AGGREGATOR).configure(name, FILE));
        Server proxy = datacenter.server(Datacenter.PROXIES.get(0));
        for (String name : names) {
            Lab.await(name + " to be listed").until(() -> proxy.weights(name).size() == 3);
            Http.body(Http.call("PUT", proxy.http(), "/v1/services/" + name + "/drains/127.0.0.1:3"), 200);
            for (String worker : datacenter.workers()) {
                Lab.await(name + " to be drained")
                        .until(() -> Maps.filterValues(datacenter.server(worker).weights(name), weight -> weight > 0)
                                .equals(IN_ROTATION));
            }
        }
        return new PinnedServices(names);
    }
}
