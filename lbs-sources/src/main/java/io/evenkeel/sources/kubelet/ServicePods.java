package io.evenkeel.sources.kubelet;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.sources.kubelet.CpuReader.PodName;
import io.evenkeel.sources.pods.CpuBasis;
import io.evenkeel.sources.pods.PodDirectory;
import io.evenkeel.sources.pods.PodSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Consumer;

/** The pods of one service that can be measured, which are those whose node is known. Not thread-safe. */
final class ServicePods {
    /** {@code usage} lasts for as long as the same pod is listed at this address. */
    record MeasuredPod(ServicePods service, DiscoveredEndpoint endpoint, PodSpec spec, PodUsage usage) {
        PodName name() {
            return new PodName(service.namespace, endpoint.hostname());
        }

        void measured(OptionalDouble cores) {
            cores.ifPresent(used -> service.tell(this, used));
        }
    }

    final String namespace;
    final PodDirectory.ListedPods specs;
    private final Consumer<Measurement> listener;
    private List<DiscoveredEndpoint> listed = List.of();
    private Map<Address, MeasuredPod> pods = Map.of();
    private CpuBasis basis = CpuBasis.of(List.of());

    ServicePods(String namespace, PodDirectory directory, Consumer<Measurement> listener) {
        this.namespace = namespace;
        this.listener = listener;
        specs = directory.follow(namespace, this::match);
    }

    void list(List<DiscoveredEndpoint> endpoints) {
        listed = endpoints;
        specs.list(endpoints);
        match();
    }

    List<DiscoveredEndpoint> listed() {
        return listed;
    }

    Collection<MeasuredPod> pods() {
        return pods.values();
    }

    CpuBasis basis() {
        return basis;
    }

    void close() {
        list(List.of());
        specs.close();
    }

    private void match() {
        Map<Address, MeasuredPod> before = pods;
        pods = new HashMap<>();
        for (DiscoveredEndpoint endpoint : listed) {
            specs.spec(endpoint).filter(spec -> !spec.node().isEmpty()).ifPresent(spec -> {
                MeasuredPod known = before.get(endpoint.address());
                boolean same = known != null
                        && known.endpoint.hostname().equals(endpoint.hostname())
                        && known.endpoint.instance().equals(endpoint.instance());
                PodUsage usage = known != null && same ? known.usage : new PodUsage();
                pods.put(endpoint.address(), new MeasuredPod(this, endpoint, spec, usage));
            });
        }
        basis = CpuBasis.of(pods.values().stream().map(MeasuredPod::spec).toList());
    }

    /** The pod may have been resized or replaced while it was read. */
    private void tell(MeasuredPod read, double cores) {
        MeasuredPod pod = pods.get(read.endpoint.address());
        if (pod != null && pod.usage.equals(read.usage)) {
            double fraction = cores / basis.cores(pod.spec);
            Load load = Load.of(figure -> figure == Figure.CPU ? fraction : Double.NaN);
            listener.accept(
                    new Measurement(pod.endpoint.address(), KubeletSource.ORIGIN, Measurement.Observer.HOST, load));
        }
    }
}
