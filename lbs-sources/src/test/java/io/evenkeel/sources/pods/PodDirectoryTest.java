package io.evenkeel.sources.pods;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.kubernetes.access.ReadFailure;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodDirectoryTest {
    private static final ServiceConfig OPTED_IN =
            ServiceConfig.defaults("cart.shop").withDiscovery(new Discovery.OptedIn());

    private final FakePods pods = new FakePods();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<String> called = new ArrayList<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            spec: {containers: [{name: a}]} | 0 | 0
            spec: {containers: [{name: a, resources: {limits: {cpu: 1500m}, requests: {cpu: 0.5}}}]} | 1.5 | 0.5
            spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}, {name: b, resources: {limits: {cpu: 2}, requests: {cpu: 100m}}}]} | 0 | 1.1
            spec: {containers: [{name: a, resources: {limits: {cpu: 1}}}], initContainers: [{name: once}, {name: b, restartPolicy: Always, resources: {limits: {cpu: 2}}}]} | 3 | 0
            spec: {resources: {limits: {cpu: 4}}, containers: [{name: a, resources: {requests: {cpu: 1}}}]} | 4 | 1
            {spec: {containers: [{name: a, resources: {limits: {cpu: 4}}}]}, status: {containerStatuses: [{name: a, resources: {limits: {cpu: 2}}}]}} | 2 | 0
            """)
    void aPodsCpuIsThatOfItsContainersAndSidecarsAsItIsInForce(String yaml, double limit, double request) {
        assertThat(spec(yaml)).extracting(PodSpec::limit, PodSpec::request).containsExactly(limit, request);
    }

    @Test
    void aNewOwnerReadsItsPodsTogetherAndThenOnlyThoseThatChange() {
        PodDirectory.ListedPods listed = pods.directory.follow("shop", () -> {});
        listed.list(FakePods.listed(200));
        pods.pause();
        assertThat(pods.reads).singleElement().matches(names -> names.size() == 200);

        pods.reads.clear();
        listed.list(FakePods.listed(200));
        pods.directory.changed("other", "pod-1");
        pods.directory.changed("shop", "unlisted");
        pods.directory.changed("shop", "pod-2");
        pods.settle();
        assertThat(pods.reads).containsExactly(Set.of("pod-2"));

        pods.reads.clear();
        listed.list(FakePods.listed(240));
        pods.pause();
        assertThat(pods.reads).hasSize(PodDirectory.MAX_READ_BY_NAME);
    }

    @Test
    void anAnnotationReachesOnlyAddressesThatItsNamespacesPodsHaveToThemselves() {
        pods.specs.put("pod-0", spec("{spec: {}, status: {podIPs: [{ip: 127.0.0.1}]}}"));
        pods.specs.put("pod-1", spec("{spec: {hostNetwork: true}, status: {podIPs: [{ip: 127.0.0.2}]}}"));
        pods.specs.put("pod-2", spec("{spec: {}, status: {phase: Failed, podIPs: [{ip: 127.0.0.3}]}}"));
        pods.specs.put("pod-3", spec("{spec: {}, status: {podIPs: [{ip: 127.0.0.1}]}}"));
        LoadSubscription subscription = guarded();

        subscription.update(OPTED_IN, FakePods.listed(5));
        assertThat(called).isEmpty();
        pods.pause();

        assertThat(called).containsExactly("pod-0");
        assertThat(subscription.troubles()).singleElement().asString().contains("4 endpoints", "no pod");
        assertThat(meters.counter("evenkeel.kubernetes.addresses.refused").count())
                .isEqualTo(4);

        pods.specs.remove("pod-0");
        pods.directory.changed("shop", "pod-0");
        pods.pause();
        assertThat(called).isEmpty();

        subscription.update(OPTED_IN.withDiscovery(new Discovery.Kubernetes("shop", "cart", "")), FakePods.listed(5));
        pods.pause();
        assertThat(called).hasSize(5);
        assertThat(subscription.troubles()).isEmpty();
    }

    @Test
    void whilePodsCannotBeReadAnAnnotationReachesNothingNew() {
        pods.specs.put("pod-0", new PodSpec("", 0, 0, Set.of(InetAddresses.forString("127.0.0.1"))));
        pods.failure = ReadFailure.forbidden("list pods");
        LoadSubscription subscription = guarded();
        subscription.update(OPTED_IN, FakePods.listed(1));
        pods.settle();
        assertThat(called).isEmpty();
        assertThat(subscription.troubles()).singleElement().asString().contains("may not list pods");

        pods.failure = null;
        pods.pause();
        assertThat(called).containsExactly("pod-0");
    }

    private LoadSubscription guarded() {
        LoadSource caller = (service, listener) -> new LoadSubscription() {
            @Override
            public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
                called.clear();
                listed.forEach(endpoint -> called.add(endpoint.hostname()));
            }

            @Override
            public void close() {}
        };
        return new OwnPodsOnly(caller, config -> true, pods.directory, pods.thread, meters)
                .subscribe("cart.shop", measurement -> {});
    }

    private static PodSpec spec(String yaml) {
        return PodSpec.of(new KubernetesSerialization().unmarshal("---\n" + yaml, Pod.class));
    }
}
