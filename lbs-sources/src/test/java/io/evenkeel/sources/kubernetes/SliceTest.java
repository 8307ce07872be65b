package io.evenkeel.sources.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.sources.kubernetes.Slice.EndpointCondition;
import io.evenkeel.sources.kubernetes.Slice.SliceEntry;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Slices as people write them by hand, with what the controller always fills in left out. */
final class SliceTest {
    @Test
    void missingFieldsTakeTheApisDefaultsAndUncheckedOnesAreNotTrusted() {
        Slice slice = read("IPv4", """
                ports: [{port: 80}, {name: all}]
                endpoints:
                  - {addresses: [10.0.0.1, 10.0.0.9], hostname: db}
                  - {addresses: [10.0.0.2], conditions: {ready: false, terminating: true}, zone: "a\\nb"}
                  - {addresses: [10.0.0.3], conditions: {ready: false}, targetRef: {kind: Pod, name: p, namespace: other}}
                """);
        assertThat(slice.ports()).isEqualTo(Map.of("", 80));
        assertThat(slice.entries())
                .containsExactly(
                        new SliceEntry("10.0.0.1", "db", false, "", "", "", EndpointCondition.READY),
                        new SliceEntry("10.0.0.2", "", false, "", "", "", EndpointCondition.LEAVING),
                        new SliceEntry("10.0.0.3", "", false, "", "", "", EndpointCondition.UNREADY));
    }

    @Test
    void aPodIsReadWithItsUidAndItsNode() {
        Slice slice = read("IPv4", """
                endpoints: [{addresses: [10.0.0.1], nodeName: n1, zone: a, targetRef: {kind: Pod, name: p, uid: 7f3a}}]
                """);
        assertThat(slice.entries())
                .containsExactly(new SliceEntry("10.0.0.1", "p", true, "7f3a", "n1", "a", EndpointCondition.READY));
    }

    @Test
    void anEmptySliceIsReadAndOneOfHostNamesIsIgnored() {
        assertThat(read("IPv4", "ports: null\nendpoints: null").entries()).isEmpty();
        assertThat(read("FQDN", "endpoints: [{addresses: [db.example]}]")).isNull();
    }

    private static Slice read(String type, String body) {
        return Slice.of(new KubernetesSerialization().unmarshal("""
                metadata: {namespace: shop, name: cart-1, labels: {kubernetes.io/service-name: cart}}
                addressType: %s
                %s""".formatted(type, body), EndpointSlice.class));
    }
}
