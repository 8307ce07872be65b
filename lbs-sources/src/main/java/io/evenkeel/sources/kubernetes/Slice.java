package io.evenkeel.sources.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointConditions;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What matters of an EndpointSlice.
 *
 * @param ports by the name of a Service's port, the number on which this slice's endpoints serve it
 */
record Slice(ObjectKey service, boolean ipv6, Map<String, Integer> ports, List<SliceEntry> entries) {
    static final String SERVICE_LABEL = "kubernetes.io/service-name";

    /** From best to worst. */
    enum EndpointCondition {
        READY,
        /** Terminating, but still serving. */
        LEAVING,
        UNREADY
    }

    /**
     * Each text but the address may be empty.
     *
     * @param isPod whether {@code hostname} names a pod of the Service's namespace
     * @param uid tells a pod from an earlier one of the same name and address
     */
    record SliceEntry(
            String ip,
            String hostname,
            boolean isPod,
            String uid,
            String node,
            String zone,
            EndpointCondition condition) {}

    /** Null for a slice of host names, which Kubernetes has deprecated and its own proxy ignores. */
    static @Nullable Slice of(EndpointSlice slice) {
        String service = slice.getMetadata().getLabels().get(SERVICE_LABEL);
        if (service == null || slice.getAddressType().equals("FQDN")) {
            return null;
        }
        String namespace = ObjectKey.of(slice).namespace();
        Map<String, Integer> ports = new HashMap<>();
        for (EndpointPort port : requireNonNullElse(slice.getPorts(), List.<EndpointPort>of())) {
            if (port.getPort() != null) {
                ports.put(requireNonNullElse(port.getName(), ""), port.getPort());
            }
        }
        return new Slice(
                new ObjectKey(namespace, service),
                slice.getAddressType().equals("IPv6"),
                Map.copyOf(ports),
                requireNonNullElse(slice.getEndpoints(), List.<Endpoint>of()).stream()
                        .map(endpoint -> entry(endpoint, namespace))
                        .toList());
    }

    private static SliceEntry entry(Endpoint endpoint, String namespace) {
        ObjectReference target = requireNonNullElse(endpoint.getTargetRef(), new ObjectReference());
        boolean isPod = "Pod".equals(target.getKind())
                && requireNonNullElse(target.getNamespace(), namespace).equals(namespace)
                && !text(target.getName()).isEmpty();
        return new SliceEntry(
                // There is always one, and the API gives no meaning to any after it.
                endpoint.getAddresses().get(0),
                isPod ? target.getName() : text(endpoint.getHostname()),
                isPod,
                text(target.getUid()),
                text(endpoint.getNodeName()).intern(),
                text(endpoint.getZone()).intern(),
                condition(requireNonNullElse(endpoint.getConditions(), new EndpointConditions())));
    }

    /** The defaults are the API's. */
    private static EndpointCondition condition(EndpointConditions given) {
        if (requireNonNullElse(given.getReady(), true)) {
            return EndpointCondition.READY;
        }
        return requireNonNullElse(given.getServing(), true) && requireNonNullElse(given.getTerminating(), false)
                ? EndpointCondition.LEAVING
                : EndpointCondition.UNREADY;
    }

    /** The API server checks neither a zone nor a reference. An endpoint is better off without one than dropped. */
    private static String text(@Nullable String text) {
        try {
            return Names.requireText("text", requireNonNullElse(text, ""));
        } catch (InvalidValueException e) {
            return "";
        }
    }
}
