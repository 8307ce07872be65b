package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.kubernetes.Slice.Condition;
import io.evenkeel.sources.kubernetes.Slice.Entry;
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
final class Selection {
    /** Kubernetes' controller takes a second to replace a slice that was deleted. */
    static final Duration LINGER = Duration.ofSeconds(2);

    /** For an address whose pod is gone, or that has no other slice to go to. */
    static final Duration BRIEF_LINGER = Duration.ofMillis(100);

    /** @param vanishedAt empty while a slice has it */
    record Candidate(Address address, Entry entry, boolean ipv6, String slice, OptionalLong vanishedAt) {}

    /** @param reviewAt when the choice changes by itself, if it will */
    record Choice(List<Candidate> chosen, OptionalLong reviewAt) {}

    private Map<Address, Candidate> last = Map.of();

    /**
     * @param slices by name
     * @param port the name of the Service's port
     * @param isGone whether the pod of this name is deleted, or being deleted
     */
    Choice choose(
            SortedMap<String, Slice> slices, String port, boolean prefersIpv6, Predicate<String> isGone, long now) {
        Map<Address, Candidate> candidates = gather(slices, port);
        OptionalLong reviewAt = linger(candidates, slices.keySet(), isGone, now);
        last = candidates;
        List<Candidate> distinct = oneFamilyEach(candidates.values(), prefersIpv6);
        List<Candidate> ready = in(Condition.READY, distinct);
        return new Choice(ready.isEmpty() ? in(Condition.LEAVING, distinct) : ready, reviewAt);
    }

    /** Where slices disagree the better condition wins, since an address passes from an old pod to a new one. */
    private static Map<Address, Candidate> gather(SortedMap<String, Slice> slices, String port) {
        Map<Address, Candidate> candidates = new HashMap<>();
        slices.forEach((name, slice) -> {
            Integer number = slice.ports().get(port);
            if (number == null) {
                return;
            }
            for (Entry entry : slice.entries()) {
                try {
                    Address address = Address.parse(new HostPort(entry.ip(), number).toString());
                    candidates.merge(
                            address,
                            new Candidate(address, entry, slice.ipv6(), name, OptionalLong.empty()),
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
            Map<Address, Candidate> candidates, Set<String> slices, Predicate<String> isGone, long now) {
        List<Candidate> vanished = last.values().stream()
                .filter(old -> !candidates.containsKey(old.address) && old.entry.condition() != Condition.UNREADY)
                .toList();
        if (vanished.isEmpty()) {
            return OptionalLong.empty();
        }
        Set<String> ipv4Pods = pods(candidates.values(), false);
        Set<String> ipv6Pods = pods(candidates.values(), true);
        long shortest = Long.MAX_VALUE;
        for (Candidate old : vanished) {
            String pod = old.entry.hostname();
            boolean readdressed = old.entry.isPod() && (old.ipv6 ? ipv6Pods : ipv4Pods).contains(pod);
            boolean brief = (old.entry.isPod() && isGone.test(pod)) || slices.equals(Set.of(old.slice));
            long since = old.vanishedAt.orElse(now);
            long left = since + (brief ? BRIEF_LINGER : LINGER).toNanos() - now;
            if (left > 0 && !readdressed) {
                candidates.put(
                        old.address,
                        new Candidate(old.address, old.entry, old.ipv6, old.slice, OptionalLong.of(since)));
                shortest = Math.min(shortest, left);
            }
        }
        return shortest == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(now + shortest);
    }

    /** Without a pod, nothing tells which two addresses are one server, so there the whole family gives way. */
    private static List<Candidate> oneFamilyEach(Collection<Candidate> candidates, boolean ipv6) {
        Set<String> counted = pods(candidates, ipv6);
        boolean anyPreferred = candidates.stream().anyMatch(candidate -> candidate.ipv6 == ipv6);
        return candidates.stream()
                .filter(candidate -> candidate.ipv6 == ipv6
                        || (candidate.entry.isPod() ? !counted.contains(candidate.entry.hostname()) : !anyPreferred))
                .toList();
    }

    private static Set<String> pods(Collection<Candidate> candidates, boolean ipv6) {
        return candidates.stream()
                .filter(candidate -> candidate.ipv6 == ipv6 && candidate.entry.isPod())
                .map(candidate -> candidate.entry.hostname())
                .collect(Collectors.toSet());
    }

    private static List<Candidate> in(Condition condition, List<Candidate> candidates) {
        return candidates.stream()
                .filter(candidate -> candidate.entry.condition() == condition)
                .sorted(Comparator.comparing(Candidate::address))
                .toList();
    }
}
