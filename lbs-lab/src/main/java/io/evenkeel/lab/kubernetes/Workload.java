package io.evenkeel.lab.kubernetes;

import io.evenkeel.sources.kubernetes.Annotations;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPortBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.List;
import java.util.Map;

/** One Service, with the pods and slices that Kubernetes' controllers would keep for it. */
record Workload(KubernetesClient admin, String namespace, String name) {
    enum State {
        STARTING,
        READY,
        TERMINATING,
        STOPPED
    }

    /** @param ports by name, which is empty for an unnamed one */
    static Workload create(Cluster cluster, String namespace, String name, Map<String, Integer> ports) {
        cluster.admin()
                .resource(new ServiceBuilder()
                        .withNewMetadata()
                        .withNamespace(namespace)
                        .withName(name)
                        .endMetadata()
                        .withNewSpec()
                        .withIpFamilyPolicy("PreferDualStack")
                        .withPorts(ports.entrySet().stream().map(Workload::port).toList())
                        .endSpec()
                        .build())
                .create();
        return new Workload(cluster.admin(), namespace, name);
    }

    static Endpoint endpoint(String pod, String ip, State state) {
        return new EndpointBuilder()
                .withAddresses(ip)
                .withZone("zone-a")
                .withNewTargetRef()
                .withKind("Pod")
                .withName(pod)
                .endTargetRef()
                .withNewConditions(
                        state == State.READY,
                        state == State.READY || state == State.TERMINATING,
                        state == State.TERMINATING || state == State.STOPPED)
                .build();
    }

    /** Its name in Evenkeel, once it is annotated. */
    String annotatedName() {
        return name + "." + namespace;
    }

    Resource<Service> service() {
        return admin.services().inNamespace(namespace).withName(name);
    }

    Resource<Pod> pod(String pod) {
        return admin.resources(Pod.class).inNamespace(namespace).withName(pod);
    }

    Workload annotate(String value) {
        service()
                .edit(service -> service.edit()
                        .editMetadata()
                        .addToAnnotations(Annotations.KEY, value)
                        .endMetadata()
                        .build());
        return this;
    }

    /** It is bound to a node, so that deleting it leaves it terminating. */
    void createPod(String pod, Map<String, String> labels) {
        createPod(pod, labels, "node", new ResourceRequirements());
    }

    void createPod(String pod, String node, String cpuLimit) {
        ResourceRequirements limit = new ResourceRequirementsBuilder()
                .addToLimits("cpu", new Quantity(cpuLimit))
                .build();
        createPod(pod, Map.of("app", name), node, limit);
    }

    private void createPod(String pod, Map<String, String> labels, String node, ResourceRequirements resources) {
        admin.resource(new PodBuilder()
                        .withNewMetadata()
                        .withNamespace(namespace)
                        .withName(pod)
                        .withLabels(labels)
                        .endMetadata()
                        .withNewSpec()
                        .withNodeName(node)
                        .addNewContainer()
                        .withName("app")
                        .withImage("app")
                        .withResources(resources)
                        .endContainer()
                        .endSpec()
                        .build())
                .create();
    }

    /** Creates or replaces a slice, in one request. Its family is that of its first address. */
    void writeSlice(String suffix, Map<String, Integer> ports, List<Endpoint> endpoints) {
        boolean ipv6 =
                !endpoints.isEmpty() && endpoints.get(0).getAddresses().get(0).contains(":");
        EndpointSlice slice = new EndpointSliceBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name + "-" + suffix)
                .addToLabels("kubernetes.io/service-name", name)
                .endMetadata()
                .withAddressType(ipv6 ? "IPv6" : "IPv4")
                .withPorts(ports.entrySet().stream()
                        .map(port -> new EndpointPortBuilder()
                                .withName(port.getKey())
                                .withPort(port.getValue())
                                .build())
                        .toList())
                .withEndpoints(endpoints)
                .build();
        admin.resource(slice).serverSideApply();
    }

    private static ServicePort port(Map.Entry<String, Integer> port) {
        return new ServicePortBuilder()
                .withName(port.getKey())
                .withPort(port.getValue())
                .build();
    }
}
