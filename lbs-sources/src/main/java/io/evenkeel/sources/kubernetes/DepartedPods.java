package io.evenkeel.sources.kubernetes;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.sources.EndpointSource.ListListener;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The pods that have left a list and may come back, as one that is unready does, until each is deleted. Not thread-safe. */
final class DepartedPods {
    private record PodAtAddress(String name, Address address, int instance) {}

    private final Set<PodAtAddress> departed = new HashSet<>();
    private Set<PodAtAddress> listed;

    DepartedPods(List<Endpoint> published) {
        listed = published.stream()
                .map(row -> new PodAtAddress(row.hostname(), row.address(), row.instance()))
                .collect(Collectors.toSet());
    }

    void listed(List<DiscoveredEndpoint> list) {
        Set<PodAtAddress> before = listed;
        listed = list.stream()
                .map(pod -> new PodAtAddress(pod.hostname(), pod.address(), pod.fingerprint()))
                .collect(Collectors.toSet());
        Sets.difference(before, listed).stream()
                .filter(pod -> pod.instance() != 0)
                .forEach(departed::add);
        departed.removeIf(listed::contains);
    }

    boolean has(String name) {
        return departed.stream().anyMatch(pod -> pod.name().equals(name));
    }

    /** A pod is deleted once another has its name, or once neither a slice nor the API server knows of it. */
    void tellDeleted(Collection<Slice> slices, Predicate<String> exists, ListListener listener) {
        if (departed.isEmpty()) {
            return;
        }
        Set<String> inSlices = slices.stream()
                .flatMap(slice -> slice.entries().stream())
                .map(Slice.SliceEntry::hostname)
                .collect(Collectors.toSet());
        // One that is listed under its own name at another port has left its old address for good too.
        Set<String> retaken = listed.stream().map(PodAtAddress::name).collect(Collectors.toSet());
        for (PodAtAddress pod : List.copyOf(departed)) {
            if (retaken.contains(pod.name()) || !(inSlices.contains(pod.name()) || exists.test(pod.name()))) {
                departed.remove(pod);
                listener.deleted(pod.address(), pod.instance());
            }
        }
    }

    void forget() {
        departed.clear();
    }
}
