package io.evenkeel.client.resolve;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import io.evenkeel.api.LibraryNames;
import io.evenkeel.client.resolve.proto.XdsProtos;
import io.grpc.EquivalentAddressGroup;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a real control plane cannot be made to do. The lab's tests cover the rest against one. */
class XdsSessionTest {
    private static final String CLUSTER = "type.googleapis.com/envoy.config.cluster.v3.Cluster";
    private static final String ASSIGNMENT = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment";

    private final BlockingQueue<XdsProtos.Request> requests = new LinkedBlockingQueue<>();
    private final BlockingQueue<StreamObserver<XdsProtos.Response>> streams = new LinkedBlockingQueue<>();
    private final Listener cart = new Listener();
    private Server server;
    private XdsSession session;
    private StreamObserver<XdsProtos.Response> stream;

    @BeforeEach
    void watchTheCart() throws Exception {
        String name = InProcessServerBuilder.generateName();
        server = serve(name);
        session = new XdsSession(name, InProcessChannelBuilder.forName(name).build(), XdsResources.node("me", "a"));
        session.watch("cart", cart);
        stream = next(streams);
        assertThat(List.of(next(requests), next(requests)))
                .allMatch(first -> first.getSubscribeList().equals(List.of("cart")));
    }

    @AfterEach
    void stop() {
        session.close();
        server.shutdownNow();
    }

    @Test
    void anUnusableAssignmentIsRefusedAndTheLastGoodOneStandsAcrossAReconnection() throws Exception {
        answer("v1", "127.0.0.1");

        XdsProtos.Request refusal = send(ASSIGNMENT, "v2", assignment("cart.invalid"));
        stream.onError(Status.UNAVAILABLE.asException());

        assertThat(refusal.getNonce()).isEqualTo("v2");
        assertThat(refusal.getRefusal().getMessage()).contains("cart.invalid");
        for (XdsProtos.Request resumed : List.of(next(requests), next(requests))) {
            assertThat(resumed.getNode().getId()).isEqualTo("me");
            assertThat(resumed.getHeldVersionsMap()).isEqualTo(Map.of("cart", "v1"));
        }
        assertThat(cart.acknowledged).isEmpty();
    }

    @Test
    void aRefusalByTheControlPlaneReachesCallsAsUnavailable() throws Exception {
        stream.onError(Status.PERMISSION_DENIED.withDescription("bad token").asException());

        assertThat(next(cart.acknowledged)).startsWith("UNAVAILABLE").contains("PERMISSION_DENIED bad token");
    }

    @Test
    void channelsToOneServiceShareItsSubscriptionUntilTheLastLeaves() throws Exception {
        answer("v1", "127.0.0.1");
        Listener second = new Listener();

        session.watch("cart", second);
        assertThat(next(second.acknowledged)).contains("127.0.0.1");
        session.unwatch("cart", cart);
        assertThat(send(ASSIGNMENT, "v2", assignment("127.0.0.2")).getUnsubscribeList())
                .isEmpty();
        assertThat(next(second.acknowledged)).contains("127.0.0.2");
        assertThat(cart.acknowledged).isEmpty();

        session.unwatch("cart", second);
        assertThat(next(requests).getUnsubscribeList()).containsExactly("cart");
    }

    @Test
    void closingEndsTheWaitOfAChannelThatHasHadNoAnswer() throws Exception {
        session.close();

        assertThat(next(cart.acknowledged)).isEqualTo("UNAVAILABLE the ControlPlane has been closed");
    }

    private void answer(String version, String ip) throws InterruptedException {
        XdsProtos.Cluster.Builder cluster = XdsProtos.Cluster.newBuilder();
        cluster.getMetadataBuilder().putEntries(LibraryNames.SERVICE_CONFIG_KEY, Struct.getDefaultInstance());
        assertThat(send(CLUSTER, version, cluster.build()).hasRefusal()).isFalse();
        assertThat(send(ASSIGNMENT, version, assignment(ip)).hasRefusal()).isFalse();
        assertThat(next(cart.acknowledged)).contains(ip);
    }

    /** Returns the session's reply. */
    private XdsProtos.Request send(String type, String version, Message body) throws InterruptedException {
        XdsProtos.Response.Builder response =
                XdsProtos.Response.newBuilder().setTypeUrl(type).setNonce(version);
        response.addResourcesBuilder().setName("cart").setVersion(version).setBody(Any.pack(body));
        stream.onNext(response.build());
        return next(requests);
    }

    private static XdsProtos.Assignment assignment(String ip) {
        XdsProtos.Assignment.Builder assignment = XdsProtos.Assignment.newBuilder();
        assignment
                .addGroupsBuilder()
                .addRowsBuilder()
                .getEndpointBuilder()
                .getAddressBuilder()
                .getSocketBuilder()
                .setIp(ip)
                .setPort(1);
        return assignment.build();
    }

    private Server serve(String name) throws IOException {
        ServerCalls.BidiStreamingMethod<XdsProtos.Request, XdsProtos.Response> ads = responses -> {
            streams.add(responses);
            return new StreamObserver<>() {
                @Override
                public void onNext(XdsProtos.Request request) {
                    requests.add(request);
                }

                @Override
                public void onError(Throwable cause) {}

                @Override
                public void onCompleted() {}
            };
        };
        return InProcessServerBuilder.forName(name)
                .addService(ServerServiceDefinition.builder(XdsSession.ADS.getServiceName())
                        .addMethod(XdsSession.ADS, ServerCalls.asyncBidiStreamingCall(ads))
                        .build())
                .build()
                .start();
    }

    private static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T item = queue.poll(1, MINUTES);
        assertThat(item).isNotNull();
        return item;
    }

    private static final class Listener implements XdsSession.Watcher {
        final BlockingQueue<String> acknowledged = new LinkedBlockingQueue<>();

        @Override
        public void answered(List<EquivalentAddressGroup> endpoints, Optional<Map<String, ?>> serviceConfig) {
            acknowledged.add(endpoints.toString());
        }

        @Override
        public void unanswered(Status why) {
            acknowledged.add(why.getCode() + " " + why.getDescription());
        }
    }
}
