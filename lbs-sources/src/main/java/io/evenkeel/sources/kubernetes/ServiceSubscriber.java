package io.evenkeel.sources.kubernetes;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.EndpointSource.ListListener;
import io.evenkeel.sources.kubernetes.EndpointChooser.CandidateEndpoint;
import io.evenkeel.sources.kubernetes.EndpointChooser.Choice;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one subscriber's list, and tells it only of changes. Not thread-safe. */
final class ServiceSubscriber {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceSubscriber.class);

    private final String name;
    private final ObjectKey target;
    private final String wantedPort;
    private final ListListener listener;
    private final Counter unresolved;
    private final Counter truncations;
    private final EndpointChooser chooser = new EndpointChooser();
    private final UnlabelledPods unlabelled = new UnlabelledPods();
    private final DepartedPods departed;
    private final Set<HostPort> published;

    /** By listed pod. These stand in when a pod is deleted before its slice says so, and when pods cannot be read. */
    private Map<String, Map<String, String>> labels = new HashMap<>();

    private @Nullable List<DiscoveredEndpoint> told;
    private @Nullable String port;
    private @Nullable String problem;
    private boolean warnedOfLabels;

    ServiceSubscriber(
            String name,
            Discovery.Kubernetes discovery,
            List<Endpoint> published,
            ListListener listener,
            MeterRegistry meters) {
        this.name = name;
        this.target = new ObjectKey(discovery.namespace(), discovery.service());
        this.wantedPort = discovery.port();
        this.listener = listener;
        this.unresolved = meters.counter(KubernetesSource.UNRESOLVED);
        this.truncations = meters.counter("evenkeel.kubernetes.labels.truncated");
        this.published = published.stream()
                .map(row -> new HostPort(row.address().ip(), row.address().port()))
                .collect(Collectors.toSet());
        this.departed = new DepartedPods(published);
        published.forEach(endpoint -> labels.put(endpoint.hostname(), endpoint.labels()));
    }

    ObjectKey target() {
        return target;
    }

    boolean lists(String pod) {
        return labels.containsKey(pod) || unlabelled.has(pod) || departed.has(pod);
    }

    /** Call after {@link #update}. {@code exists} is null while pods cannot be read, when no deletion can be told. */
    void tellDeleted(Collection<Slice> slices, @Nullable Predicate<String> exists) {
        if (exists == null) {
            departed.forget();
        } else {
            departed.tellDeleted(slices, exists, listener);
        }
    }

    /** Returns when to call again though nothing has changed, if at all. */
    OptionalLong update(
            @Nullable ServiceFacts service,
            SortedMap<String, Slice> slices,
            Function<String, @Nullable PodFacts> pods,
            long now) {
        if (service == null) {
            if (told == null) {
                warn("does not exist; endpoints that came from it are removed, and any others stand");
                listener.missing();
            } else {
                warn("was deleted, so it has no endpoints");
                tell(List.of());
            }
            return OptionalLong.empty();
        }
        String followed = service.port(wantedPort).map(ServiceFacts.Port::name).orElse(null);
        if (followed == null) {
            // A port that was added beside ours must not freeze the list while pods come and go.
            followed = service.ports().stream()
                    .map(ServiceFacts.Port::name)
                    .filter(other -> port == null ? wasPublished(slices, other) : other.equals(port))
                    .findFirst()
                    .orElse(null);
            warn(service.explainNoPort(wantedPort)
                    + (followed == null ? "; the last list stands" : "; the port in use stands"));
            if (followed == null) {
                return OptionalLong.empty();
            }
        } else if (lack(slices, followed)) {
            warn("has no EndpointSlice with its port \"" + followed + "\"; the last list stands");
            return OptionalLong.empty();
        } else if (problem != null) {
            problem = null;
            LOG.info("{}: following Service {}", name, target);
        }
        port = followed;
        Choice choice = unlabelled.holdBack(
                chooser.choose(slices, followed, service.prefersIpv6(), pod -> isGone(pods.apply(pod)), now),
                pod -> listener.needsLabels() && !labels.containsKey(pod) && pods.apply(pod) == null,
                now);
        tell(describe(choice.chosen(), pods));
        return choice.reviewAt();
    }

    /** Whether the last owner followed this port. */
    private boolean wasPublished(SortedMap<String, Slice> slices, String portName) {
        return slices.values().stream().anyMatch(slice -> {
            Integer number = slice.ports().get(portName);
            return number != null
                    && slice.entries().stream().anyMatch(entry -> published.contains(new HostPort(entry.ip(), number)));
        });
    }

    /** As they do for a moment after a port is renamed. */
    private static boolean lack(SortedMap<String, Slice> slices, String port) {
        List<Slice> filled = slices.values().stream()
                .filter(slice -> !slice.entries().isEmpty())
                .toList();
        return !filled.isEmpty()
                && filled.stream().noneMatch(slice -> slice.ports().containsKey(port));
    }

    private static boolean isGone(@Nullable PodFacts pod) {
        return pod == null || pod.deleting();
    }

    private List<DiscoveredEndpoint> describe(
            List<CandidateEndpoint> chosen, Function<String, @Nullable PodFacts> pods) {
        Map<String, Map<String, String>> before = labels;
        labels = new HashMap<>();
        return chosen.stream()
                .map(candidate -> {
                    Slice.SliceEntry entry = candidate.entry();
                    Map<String, String> own = Map.of();
                    if (entry.isPod()) {
                        PodFacts pod = pods.apply(entry.hostname());
                        own = pod == null
                                ? before.getOrDefault(entry.hostname(), own)
                                : labelsOf(entry.hostname(), pod);
                        labels.put(entry.hostname(), own);
                    }
                    return new DiscoveredEndpoint(
                            candidate.address(),
                            entry.hostname(),
                            entry.zone(),
                            own,
                            1,
                            entry.node(),
                            entry.uid(),
                            candidate.ports(),
                            0);
                })
                .toList();
    }

    private Map<String, String> labelsOf(String podName, PodFacts pod) {
        if (pod.truncated() && !warnedOfLabels) {
            warnedOfLabels = true;
            truncations.increment();
            LOG.warn(
                    "{}: pod {} has over {} labels, and the rest are left out; choose with --kubernetes-labels",
                    name,
                    podName,
                    PodFacts.MAX_LABELS);
        }
        return pod.labels();
    }

    private void tell(List<DiscoveredEndpoint> list) {
        if (!list.equals(told)) {
            told = list;
            departed.listed(list);
            listener.listed(list);
        }
    }

    private void warn(String latest) {
        if (!latest.equals(problem)) {
            problem = latest;
            unresolved.increment();
            LOG.warn("{}: Service {} {}", name, target, latest);
        }
    }
}
