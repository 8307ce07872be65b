package io.evenkeel.db;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** Routing tables as a Kubernetes fleet would make them. */
final class Tables {
    private Tables() {}

    static RoutingTable of(String service, int endpoints, long seed) {
        Random random = new Random(seed);
        return new RoutingTable(
                service,
                ClientSettings.DEFAULTS,
                IntStream.range(0, endpoints)
                        .mapToObj(i -> endpoint(service, i, random))
                        .toList());
    }

    private static Endpoint endpoint(String service, int i, Random random) {
        int weight = 7_000 + random.nextInt(6_000);
        return new Endpoint(
                Address.parse("10." + (i >> 16) + "." + ((i >> 8) & 255) + "." + (i & 255) + ":8080"),
                service + "-7d9f8b6c5-" + Integer.toString(random.nextInt(60_000_000), 36),
                "east-" + i % 3,
                Map.of("shard", Integer.toString(i % 64), "version", "v41"),
                weight,
                Endpoint.State.ACTIVE,
                Map.of("pid", weight),
                1);
    }
}
