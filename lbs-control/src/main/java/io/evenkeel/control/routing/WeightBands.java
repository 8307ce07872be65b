package io.evenkeel.control.routing;

import static java.util.Objects.requireNonNull;

import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.control.routing.Assignment.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Sorts a large assignment's endpoints into bands of like weight, for clients that obey only the weights of localities. Such a
 * client's work grows with the square of their number, so each band is one locality, and its endpoints get equal parts of its weight.
 *
 * <p>Every client keeps every endpoint, so one busy client overloads none, as it would a subset. An endpoint that changes
 * its band is connected to anew, which is why bands are no narrower.
 */
public final class WeightBands {
    /** Up to this many endpoints, each is alone. */
    private static final int FEW = 200;

    /** Over this many more, ever more of them may share. At a single threshold, a rolling update would move all at each step. */
    private static final int TRANSITION = 100;

    /** As a logarithm. With one client, max/avg is about this far above 1. */
    private static final double WIDTH = 0.05;

    /** Clients have their bands at this many offsets, so that together they follow the weights more closely than each does. */
    private static final int OFFSETS = 4;

    /** The weight of one that warms up changes in every round. */
    private static final double WARMING_WIDTH = 0.5;

    /** A client gives a dead endpoint's calls to the rest of its locality, which must be enough to bear that. */
    private static final int LEAST_MEMBERS = 12;

    /** A split or spill scales its weights alike. And a zone that dies takes whole bands with it, leaving no few to carry one. */
    public record Part(String datacenter, String side, String zone) {}

    /** Band 0 is around the mean weight of its part. */
    public record Band(Part part, boolean warming, long number) {
        /** Tells it from the others of its datacenter and zone. */
        public String name() {
            return Calls.BAND
                    + number
                    + (warming ? " warming" : "")
                    + (part.side().isEmpty() ? "" : " of side " + part.side());
        }
    }

    private WeightBands() {}

    /** Clients of one class and one offset have the same bands. It is 0 for all if the service is too small for any. */
    public static int offsetOf(String nodeId, Routes routes) {
        return routes.endpoints() <= FEW ? 0 : Math.floorMod(Subsets.hash(nodeId), OFFSETS);
    }

    /** The assignment as such a client obeys it. */
    public static Assignment obeyed(Assignment assignment, ClientSettings settings, int offset) {
        Map<Address, Band> bands = of(assignment, settings, offset);
        Function<Target, Object> locality = target -> Objects.requireNonNullElse(
                bands.get(target.endpoint().address()), target.endpoint().address());
        return new Assignment(assignment.priorities().stream()
                .map(targets -> {
                    Map<Object, Double> means = targets.stream()
                            .collect(Collectors.groupingBy(locality, Collectors.averagingInt(Target::weight)));
                    return targets.stream()
                            .map(target -> new Target(
                                    target.endpoint(),
                                    target.datacenter(),
                                    requireNonNull(means.get(locality.apply(target)))
                                            .intValue()))
                            .toList();
                })
                .toList());
    }

    /** The band of each endpoint that shares one. */
    public static Map<Address, Band> of(Assignment assignment, ClientSettings settings, int offset) {
        int endpoints = assignment.priorities().stream().mapToInt(List::size).sum();
        if (endpoints <= FEW) {
            return Map.of();
        }
        Map<Address, Band> bands = new HashMap<>();
        for (List<Target> priority : assignment.priorities()) {
            // With more, zones are racks or hosts, and too small for bands.
            boolean byZone = priority.stream()
                            .map(target -> target.endpoint().zone())
                            .distinct()
                            .count()
                    <= Limits.ZONES_PER_SERVICE;
            priority.stream()
                    .collect(Collectors.groupingBy(target -> partOf(target, settings, byZone)))
                    .forEach((part, targets) -> sort(part, targets, endpoints - FEW, offset, bands));
        }
        return bands;
    }

    private static void sort(Part part, List<Target> targets, int excess, int offset, Map<Address, Band> bands) {
        double mean = targets.stream()
                .filter(target -> !isWarming(target))
                .mapToDouble(Target::weight)
                .average()
                .orElse(Endpoint.MEAN_WEIGHT);
        Map<Band, List<Address>> members = new HashMap<>();
        for (Target target : targets) {
            Address address = target.endpoint().address();
            if (excess >= TRANSITION || Math.floorMod(Subsets.hash(address.toString()), TRANSITION) < excess) {
                boolean warming = isWarming(target);
                long number = Math.round(Math.log(target.weight() / mean) / (warming ? WARMING_WIDTH : WIDTH)
                        + (offset + 0.5) / OFFSETS
                        - 0.5);
                members.computeIfAbsent(new Band(part, warming, number), first -> new ArrayList<>())
                        .add(address);
            }
        }
        members.values().removeIf(addresses -> addresses.size() < LEAST_MEMBERS);
        members.forEach((band, addresses) -> addresses.forEach(address -> bands.put(address, band)));
    }

    private static Part partOf(Target target, ClientSettings settings, boolean byZone) {
        Endpoint endpoint = target.endpoint();
        return new Part(target.datacenter(), settings.sideOf(endpoint.labels()), byZone ? endpoint.zone() : "");
    }

    private static boolean isWarming(Target target) {
        return target.endpoint().state() == Endpoint.State.WARMING;
    }
}
