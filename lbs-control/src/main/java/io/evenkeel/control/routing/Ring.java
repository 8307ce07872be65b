package io.evenkeel.control.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.evenkeel.api.Endpoint;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Endpoints on a circle, from which subsets are cut: a client takes those that follow its own point.
 *
 * <p>Each zone's endpoints, or under a split those of each side there, stand at equal distances, in the order of their hashes. So every endpoint is in about as many
 * subsets as any other, and every subset has each zone in proportion. When one joins or leaves, the others of its zone
 * slide by less than one place, which changes a subset at its ends alone. Points that were simply hashed would cover the
 * fleet unevenly, and a shuffle for each client would not survive a change.
 *
 * <p>Workers of different releases must agree on subsets, so the hashes and the layout can never change.
 */
final class Ring {
    /**
     * On one ring, load can only seep from neighbour to neighbour, and a fleet of 1,000 would take hundreds of rounds to
     * level. Rings in different orders tie every part of it to every other.
     */
    static final int COUNT = 4;

    private record Place(double point, RoutedPool pool, Endpoint endpoint) {}

    private record Ranked(long hash, Endpoint endpoint) {}

    private final List<Place> places = new ArrayList<>();
    private final double[] points;

    Ring(int number, List<RoutedPool> pools) {
        pools.forEach(pool -> pool.endpoints().stream()
                .collect(Collectors.groupingBy(Endpoint::zone))
                .forEach((zone, members) -> lay(number, pool, zone, members)));
        places.sort(Comparator.comparingDouble(Place::point)
                .thenComparing(place -> place.endpoint().address()));
        points = places.stream().mapToDouble(Place::point).toArray();
    }

    static long hash(String text) {
        return Hashing.farmHashFingerprint64().hashString(text, UTF_8).asLong();
    }

    /** The first place at or after the point that a hash stands for. */
    int startFor(long hash) {
        int found = Arrays.binarySearch(points, fraction(hash));
        return (found >= 0 ? found : -found - 1) % points.length;
    }

    /** The first {@code size} of a group's endpoints from a place on. The group must have that many. */
    List<Endpoint> cut(int start, int size, EndpointGroup group) {
        List<Endpoint> subset = new ArrayList<>(size);
        for (int i = start; subset.size() < size; i++) {
            Place place = places.get(i % points.length);
            if (group.has(place.pool(), place.endpoint())) {
                subset.add(place.endpoint());
            }
        }
        return subset;
    }

    private void lay(int number, RoutedPool pool, String zone, List<Endpoint> members) {
        List<Ranked> order = members.stream()
                .map(endpoint -> new Ranked(hash(number + " " + endpoint.address()), endpoint))
                .sorted(Comparator.comparingLong(Ranked::hash))
                .toList();
        // A zone that stands just after a gap is in more subsets. Every second ring mirrors the gaps, to even that out.
        double phase = fraction(hash(number / 2 + " " + pool.datacenter() + " " + zone + pool.side()));
        phase = number % 2 == 0 ? phase : 1 - phase;
        for (int rank = 0; rank < order.size(); rank++) {
            places.add(new Place(
                    (rank + phase) / order.size(), pool, order.get(rank).endpoint()));
        }
    }

    private static double fraction(long hash) {
        return (hash >>> 11) * 0x1p-53;
    }
}
