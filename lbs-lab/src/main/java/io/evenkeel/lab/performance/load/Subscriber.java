package io.evenkeel.lab.performance.load;

import com.google.common.base.Preconditions;
import com.google.protobuf.Any;
import com.google.protobuf.WireFormat;
import io.envoyproxy.controlplane.cache.Resources;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.Resource;
import java.nio.ByteBuffer;
import java.util.List;

/** One ADS stream of an Envoy that wants some assignments. It acknowledges each response, and names its node each time. */
public final class Subscriber {
    private static final String TYPE = Resources.V3.ENDPOINT_TYPE_URL;

    public enum Protocol {
        SOTW("StreamAggregatedResources"),
        DELTA("DeltaAggregatedResources");

        final String path;

        Protocol(String method) {
            path = "/envoy.service.discovery.v3.AggregatedDiscoveryService/" + method;
        }
    }

    /** Runs on the swarm's thread. The fields are those of a {@code ClusterLoadAssignment}, and valid until it returns. */
    public interface Receiver {
        void received(Fields assignment);
    }

    private final Protocol protocol;
    private final Receiver receiver;
    private final byte[] subscription;
    /** An acknowledgement, but for its nonce and version. */
    private final byte[] acknowledgement;

    public Subscriber(Protocol protocol, String id, List<String> services, Receiver receiver) {
        this.protocol = protocol;
        this.receiver = receiver;
        Node node = Node.newBuilder()
                .setId(id)
                .setCluster("swarm")
                .setUserAgentName("envoy")
                .build();
        if (protocol == Protocol.SOTW) {
            subscription = DiscoveryRequest.newBuilder()
                    .setNode(node)
                    .setTypeUrl(TYPE)
                    .addAllResourceNames(services)
                    .build()
                    .toByteArray();
            acknowledgement = subscription;
        } else {
            DeltaDiscoveryRequest.Builder request =
                    DeltaDiscoveryRequest.newBuilder().setNode(node).setTypeUrl(TYPE);
            acknowledgement = request.build().toByteArray();
            subscription =
                    request.addAllResourceNamesSubscribe(services).build().toByteArray();
        }
    }

    String path() {
        return protocol.path;
    }

    void writeSubscription(ByteBuffer request) {
        request.put(subscription);
    }

    /** Takes a response, and writes the request that acknowledges it. Both protocols number these three fields alike. */
    void answer(Fields response, ByteBuffer request) {
        boolean sotw = protocol == Protocol.SOTW;
        request.put(acknowledgement);
        while (response.next()) {
            switch (response.number()) {
                case DiscoveryResponse.VERSION_INFO_FIELD_NUMBER -> {
                    if (sotw) {
                        echo(response, DiscoveryRequest.VERSION_INFO_FIELD_NUMBER, request);
                    }
                }
                case DiscoveryResponse.NONCE_FIELD_NUMBER ->
                    echo(
                            response,
                            sotw
                                    ? DiscoveryRequest.RESPONSE_NONCE_FIELD_NUMBER
                                    : DeltaDiscoveryRequest.RESPONSE_NONCE_FIELD_NUMBER,
                            request);
                case DiscoveryResponse.RESOURCES_FIELD_NUMBER -> {
                    Fields any = sotw
                            ? response.message()
                            : response.message()
                                    .seek(Resource.RESOURCE_FIELD_NUMBER)
                                    .message();
                    receiver.received(any.seek(Any.VALUE_FIELD_NUMBER).message());
                }
                default -> {}
            }
        }
    }

    private static void echo(Fields from, int field, ByteBuffer request) {
        byte[] text = from.value();
        Preconditions.checkState(text.length < 128, "a version or nonce is too long for one byte of length");
        request.put((byte) (field << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED))
                .put((byte) text.length)
                .put(text);
    }
}
