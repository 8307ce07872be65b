package io.evenkeel.lab.loop;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.endpoint.v3.EndpointDiscoveryServiceGrpc;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.app.cli.role.RoleCommand;
import io.evenkeel.app.server.ServerProcess;
import io.evenkeel.core.control.Strategy;
import io.evenkeel.db.Condition;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.testkit.StoreCluster;
import io.evenkeel.transport.process.Lifetime;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.stub.ClientCalls;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** {@code serve} runs in this JVM, so that the test can hold one of its rounds. */
@ExtendWith(LabExtension.class)
public class SlowRoundIT {
    private static final CountDownLatch ROUND_BEGAN = new CountDownLatch(1);
    private static final CountDownLatch ROUND_MAY_END = new CountDownLatch(1);

    public static final class Blocking implements Strategy {
        @Override
        public String name() {
            return "blocking";
        }

        @Override
        public Weigher newWeigher() {
            return (endpoints, weights) -> {
                ROUND_BEGAN.countDown();
                Uninterruptibles.awaitUninterruptibly(ROUND_MAY_END);
            };
        }
    }

    @Test
    void tablesArePushedWhileARoundNeverEnds(Lab lab) throws Exception {
        StoreCluster store = StoreCluster.etcd(1);
        lab.own(store::close);
        RoutingDb db = RoutingDb.open(
                StoreAddress.parse("store", store.address()), StoreOptions.DEFAULTS, new SimpleMeterRegistry());
        lab.own(db::close);
        Path config = Files.createDirectory(lab.newPath("config"));
        ServerProcess serve = serve(lab, store, config);
        lab.own(ROUND_MAY_END::countDown);
        Files.move(
                lab.newFile("slow.yaml", "strategy: blocking\nendpoints: ['127.0.0.1:1', '127.0.0.1:2']"),
                config.resolve("slow.yaml"));
        ManagedChannel channel = Grpc.newChannelBuilder(
                        serve.address("--xds").toString(), InsecureChannelCredentials.create())
                .build();
        lab.own(channel::shutdownNow);
        var stream = ClientCalls.blockingBidiStreamingCall(
                channel, EndpointDiscoveryServiceGrpc.getStreamEndpointsMethod(), CallOptions.DEFAULT);
        DiscoveryRequest.Builder request = DiscoveryRequest.newBuilder().addResourceNames("slow");
        assertThat(ROUND_BEGAN.await(Lab.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .isTrue();

        // As from another owner. To hear of the first of these, the write side must wait for the round.
        for (int port = 3; port <= 5; port++) {
            stream.write(request.build());
            Endpoint only = Endpoint.active(Address.parse("127.0.0.1:" + port), Endpoint.MEAN_WEIGHT);
            db.tables().put("slow", new RoutingTable("slow", ClientSettings.DEFAULTS, List.of(only)), Condition.NONE);

            var response = stream.read(Lab.PATIENCE.toSeconds(), TimeUnit.SECONDS);

            var pushed = response.getResources(0)
                    .unpack(ClusterLoadAssignment.class)
                    .getEndpoints(0)
                    .getLbEndpoints(0);
            assertThat(pushed.getEndpoint().getAddress().getSocketAddress().getPortValue())
                    .isEqualTo(port);
            request.setVersionInfo(response.getVersionInfo()).setResponseNonce(response.getNonce());
        }
    }

    /** No other test finds the strategy, since only this thread's class path lists it. */
    private static ServerProcess serve(Lab lab, StoreCluster store, Path config) throws Exception {
        Lifetime lifetime = new Lifetime();
        lab.own(lifetime::close);
        Path plugin = lab.newPath("plugin");
        Path services = Files.createDirectories(plugin.resolve("META-INF/services"));
        Files.writeString(services.resolve(Strategy.class.getName()), Blocking.class.getName());
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        Thread.currentThread()
                .setContextClassLoader(
                        lab.own(new URLClassLoader(new URL[] {plugin.toUri().toURL()}, usual)));
        try {
            return RoleCommand.Serve.start(
                    lifetime,
                    "--xds=127.0.0.1:0",
                    "--reports=127.0.0.1:0",
                    "--http=127.0.0.1:0",
                    "--store=" + store.address(),
                    "--data=" + lab.newPath("data"),
                    "--config=" + config);
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }
}
