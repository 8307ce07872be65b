package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.kubernetes.Slice.EndpointCondition;
import io.evenkeel.sources.kubernetes.Slice.SliceEntry;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides which of a Service's endpoints take traffic. It does no I/O, and times are monotonic nanoseconds.
 *
 * <p>A pod that is shut down is first marked in its slice, and that takes effect at once. An address that instead
 * vanishes in good health may be moving to another slice, which takes two writes in either order, so it lingers.
 */
final class EndpointChooser {
    /** Kubernetes' controller takes a second to replace a slice that was deleted. */
    static final Duration LINGER = Duration.ofSeconds(2);

    /** For an address whose pod is gone, or that has no other slice to go to. */
    static final Duration BRIEF_LINGER = Duration.ofMillis(100);

    /** @param vanishedAt empty while a slice has it */
    record CandidateEndpoint(
            Address address,
            SliceEntry entry,
            boolean ipv6,
            String slice,
            Map<String, Integer> ports,
            OptionalLong vanishedAt) {}

    /** @param reviewAt when the choice changes by itself, if it will */
    record Choice(List<CandidateEndpoint> chosen, OptionalLong reviewAt) {}

    private Map<Address, CandidateEndpoint> last = Map.of();

    /**
     * @param slices by name
     * @param port the name of the Service's port
     * @param isGone whether the pod of this name is deleted, or being deleted
     */
    Choice choose(
            SortedMap<String, Slice> slices, String port, boolean prefersIpv6, Predicate<String> isGone, long now) {
        Map<Address, CandidateEndpoint> candidates = gather(slices, port);
        OptionalLong reviewAt = linger(candidates, slices.keySet(), isGone, now);
        last = candidates;
        List<CandidateEndpoint> distinct = oneFamilyEach(candidates.values(), prefersIpv6);
        List<CandidateEndpoint> ready = in(EndpointCondition.READY, distinct);
        return new Choice(ready.isEmpty() ? in(EndpointCondition.LEAVING, distinct) : ready, reviewAt);
    }

    /** Where slices disagree the better condition wins, since an address passes from an old pod to a new one. */
    private static Map<Address, CandidateEndpoint> gather(SortedMap<String, Slice> slices, String port) {
        Map<Address, CandidateEndpoint> candidates = new HashMap<>();
        slices.forEach((name, slice) -> {
            Integer number = slice.ports().get(port);
            if (number == null) {
                return;
            }
            for (SliceEntry entry : slice.entries()) {
                try {
                    Address address = Address.parse(new HostPort(entry.ip(), number).toString());
                    candidates.merge(
                            address,
                            new CandidateEndpoint(
                                    address, entry, slice.ipv6(), name, slice.ports(), OptionalLong.empty()),
                            (first, other) -> entry.condition().compareTo(first.entry.condition()) < 0 ? other : first);
                } catch (InvalidValueException e) {
                    // The API server admits a few addresses that nobody can dial, such as a multicast group.
                }
            }
        });
        return candidates;
    }

    /** Adds those that linger, and returns when the first of them must go. */
    private OptionalLong linger(
            Map<Address, CandidateEndpoint> candidates, Set<String> slices, Predicate<String> isGone, long now) {
        List<CandidateEndpoint> vanished = last.values().stream()
                .filter(old ->
                        !candidates.containsKey(old.address) && old.entry.condition() != EndpointCondition.UNREADY)
                .toList();
        if (vanished.isEmpty()) {
            return OptionalLong.empty();
        }
        Set<String> ipv4Pods = pods(candidates.values(), false);
        Set<String> ipv6Pods = pods(candidates.values(), true);
        long shortest = Long.MAX_VALUE;
        for (CandidateEndpoint old : vanished) {
            String pod = old.entry.hostname();
            boolean readdressed = old.entry.isPod() && (old.ipv6 ? ipv6Pods : ipv4Pods).contains(pod);
            boolean brief = (old.entry.isPod() && isGone.test(pod)) || slices.equals(Set.of(old.slice));
            long since = old.vanishedAt.orElse(now);
            long left = since + (brief ? BRIEF_LINGER : LINGER).toNanos() - now;
            if (left > 0 && !readdressed) {
                candidates.put(
                        old.address,
                        new CandidateEndpoint(
                                old.address, old.entry, old.ipv6, old.slice, old.ports, OptionalLong.of(since)));
                shortest = Math.min(shortest, left);
            }
        }
        return shortest == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(now + shortest);
    }

    /** Without a pod, nothing tells which two addresses are one server, so there the whole family gives way. */
    private static List<CandidateEndpoint> oneFamilyEach(Collection<CandidateEndpoint> candidates, boolean ipv6) {
        Set<String> counted = pods(candidates, ipv6);
        boolean anyPreferred = candidates.stream().anyMatch(candidate -> candidate.ipv6 == ipv6);
        return candidates.stream()
                .filter(candidate -> candidate.ipv6 == ipv6
                        || (candidate.entry.isPod() ? !counted.contains(candidate.entry.hostname()) : !anyPreferred))
                .toList();
    }

    private static Set<String> pods(Collection<CandidateEndpoint> candidates, boolean ipv6) {
        return candidates.stream()
                .filter(candidate -> candidate.ipv6 == ipv6 && candidate.entry.isPod())
                .map(candidate -> candidate.entry.hostname())
                .collect(Collectors.toSet());
    }

    private static List<CandidateEndpoint> in(EndpointCondition condition, List<CandidateEndpoint> candidates) {
        return candidates.stream()
                .filter(candidate -> candidate.entry.condition() == condition)
                .sorted(Comparator.comparing(CandidateEndpoint::address))
                .toList();
    }
}
