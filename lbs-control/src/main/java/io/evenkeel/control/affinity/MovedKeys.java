package io.evenkeel.control.affinity;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.hash.KeyTable;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.control.routing.Selector;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Counts the keys that each routing table gives another endpoint, by looking a sample of them up as Envoy would. */
public final class MovedKeys {
    private static final int SAMPLE = 16_384;

    private record Mapping(AffinitySettings.Hash hash, List<Address> addresses, List<Integer> weights) {}

    private final String datacenter;

    private @Nullable Mapping last;
    private Address[] endpoints = {};

    public MovedKeys(String datacenter) {
        this.datacenter = datacenter;
    }

    /** As a fraction of all keys; 0 unless both tables have affinity and endpoints. If any move, it takes milliseconds. */
    public double between(RoutingTable before, RoutingTable after) {
        moveTo(before);
        return moveTo(after);
    }

    @CanIgnoreReturnValue
    private double moveTo(RoutingTable table) {
        Mapping mapping = table.clients()
                .affinity()
                .flatMap(affinity -> mapping(table, affinity))
                .orElse(null);
        if (Objects.equals(mapping, last)) {
            return 0;
        }
        Address[] before = endpoints;
        last = mapping;
        if (mapping == null) {
            endpoints = new Address[0];
            return 0;
        }
        endpoints = new Address[SAMPLE];
        KeyTable keys = KeyTable.of(
                mapping.hash(),
                mapping.addresses(),
                mapping.weights().stream().mapToInt(weight -> weight).toArray());
        SplittableRandom sample = new SplittableRandom(0);
        Arrays.setAll(endpoints, key -> mapping.addresses().get(keys.indexOf(sample.nextLong())));
        int moved = 0;
        for (int key = 0; key < before.length; key++) {
            moved += before[key].equals(endpoints[key]) ? 0 : 1;
        }
        return (double) moved / SAMPLE;
    }

    private Optional<Mapping> mapping(RoutingTable table, AffinitySettings affinity) {
        Routes routes =
                new Routes(table, datacenter, Selector.parse(table.service()).orElseThrow());
        return routes.assign(routes.classOf("", "")).priorities().stream()
                .findFirst()
                .map(targets -> new Mapping(
                        affinity.hash(),
                        targets.stream()
                                .map(target -> target.endpoint().address())
                                .toList(),
                        targets.stream().map(Target::weight).toList()));
    }
}
