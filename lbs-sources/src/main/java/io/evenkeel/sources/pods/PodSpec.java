package io.evenkeel.sources.pods;

import static java.util.Objects.requireNonNullElse;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodIP;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What matters of a pod's spec and status.
 *
 * @param node empty until it is scheduled
 * @param limit in cores, for the whole pod; 0 if any of its containers has none
 * @param request in cores, for the whole pod; 0 if it has none
 * @param ownIps those that reach this pod and nothing else
 */
public record PodSpec(String node, double limit, double request, Set<InetAddress> ownIps) {
    /** A pod that has ended keeps its address in its status, though another may have it by now. */
    private static final Set<String> ENDED = Set.of("Succeeded", "Failed");

    static PodSpec of(Pod pod) {
        var spec = pod.getSpec();
        PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
        List<ResourceRequirements> containers = running(pod, status);
        ResourceRequirements whole = requireNonNullElse(spec.getResources(), new ResourceRequirements());
        boolean allLimited = containers.stream().allMatch(each -> cores(each.getLimits()) > 0);
        boolean shared =
                Boolean.TRUE.equals(spec.getHostNetwork()) || ENDED.contains(requireNonNullElse(status.getPhase(), ""));
        return new PodSpec(
                requireNonNullElse(spec.getNodeName(), "").intern(),
                total(whole, allLimited ? containers : List.of(), ResourceRequirements::getLimits),
                total(whole, containers, ResourceRequirements::getRequests),
                status.getPodIPs().stream()
                        .map(PodIP::getIp)
                        .filter(ip -> !shared && InetAddresses.isInetAddress(ip))
                        .map(InetAddresses::forString)
                        .collect(Collectors.toUnmodifiableSet()));
    }

    public boolean owns(Address address) {
        return ownIps.contains(InetAddresses.forString(address.ip()));
    }

    /** Of its containers and sidecars. A resize is in the spec when it is asked for, and in the status once it is in force. */
    private static List<ResourceRequirements> running(Pod pod, PodStatus status) {
        Map<String, ResourceRequirements> inForce = new HashMap<>();
        Stream.concat(status.getContainerStatuses().stream(), status.getInitContainerStatuses().stream())
                .filter(container -> container.getResources() != null)
                .forEach((ContainerStatus container) -> inForce.put(container.getName(), container.getResources()));
        Stream<Container> sidecars = pod.getSpec().getInitContainers().stream()
                .filter(container -> "Always".equals(container.getRestartPolicy()));
        return Stream.concat(pod.getSpec().getContainers().stream(), sidecars)
                .map(container -> inForce.getOrDefault(
                        container.getName(), requireNonNullElse(container.getResources(), new ResourceRequirements())))
                .toList();
    }

    /** A pod may state its own, in place of the sum. */
    private static double total(
            ResourceRequirements whole,
            List<ResourceRequirements> containers,
            Function<ResourceRequirements, Map<String, Quantity>> kind) {
        double stated = cores(kind.apply(whole));
        return stated > 0
                ? stated
                : containers.stream().map(kind).mapToDouble(PodSpec::cores).sum();
    }

    private static double cores(@Nullable Map<String, Quantity> resources) {
        Quantity cpu = resources == null ? null : resources.get("cpu");
        return cpu == null ? 0 : cpu.getNumericalAmount().doubleValue();
    }
}
