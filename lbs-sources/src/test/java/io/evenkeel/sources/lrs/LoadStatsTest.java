package io.evenkeel.sources.lrs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.util.concurrent.MoreExecutors;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterStats;
import io.envoyproxy.envoy.service.load_stats.v3.LoadReportingServiceGrpc;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsRequest;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsResponse;
import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** From clients' streams to the owner's measurements, on one thread and a fake clock. */
class LoadStatsTest implements ServedServices {
    private static final int MAX_STREAMS = 300;

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private final List<Measurement> measured = new ArrayList<>();
    private long now;
    private long room = 1 << 20;
    private int followers = 1;
    private ClientCredential credential = new ClientCredential("", service -> true);

    private final MemoryBudget memory = new MemoryBudget(MemoryBudget.Share.CLIENTS, () -> room);
    private final ClientCallSource source = new ClientCallSource(memory, () -> now, meters);
    private final LoadSubscription subscription = source.subscribe("cart", measured::add);
    private final CallForwarder forwarder = new CallForwarder(this, memory, meters);
    private final LoadStatsService service =
            new LoadStatsService(this, forwarder, (call, headers) -> () -> credential, MAX_STREAMS, () -> now, meters);
    private final CallForwarder.OwnerLink owner =
            batch -> CompletableFuture.runAsync(() -> source.accept(batch), Runnable::run);
    private Server server;
    private ManagedChannel channel;

    private final class Client implements StreamObserver<LoadStatsResponse> {
        final StreamObserver<LoadStatsRequest> requests =
                LoadReportingServiceGrpc.newStub(channel).streamLoadStats(this);
        LoadStatsResponse asked;
        Status ended;

        Client(String node) {
            LoadStatsRequest.Builder hello = LoadStatsRequest.newBuilder();
            hello.getNodeBuilder().setId(node);
            requests.onNext(hello.build());
        }

        void report(ClusterStats.Builder stats) {
            requests.onNext(LoadStatsRequest.newBuilder().addClusterStats(stats).build());
        }

        @Override
        public void onNext(LoadStatsResponse response) {
            asked = response;
        }

        @Override
        public void onError(Throwable cause) {
            ended = Status.fromThrowable(cause);
        }

        @Override
        public void onCompleted() {}
    }

    @BeforeEach
    void start() throws IOException {
        String name = InProcessServerBuilder.generateName();
        server = InProcessServerBuilder.forName(name)
                .directExecutor()
                .addService(service)
                .build()
                .start();
        channel = InProcessChannelBuilder.forName(name)
                .executor(MoreExecutors.directExecutor())
                .build();
    }

    @AfterEach
    void stop() {
        channel.shutdownNow();
        server.shutdownNow();
    }

    @Test
    void aClientThatCountsBandsIsLeftOutAndStatusSaysSo() {
        Client banded = new Client("grpc");
        banded.report(grpc("cart", Calls.BAND + 3, 900, 0));
        banded.report(grpc("cart", "10.0.0.1:80", 1, 0));
        new Client("envoy").report(grpc("cart", "10.0.0.2:80", 100, 0));
        flush();

        assertThat(measured).extracting(Measurement::address).containsExactly(Address.parse("10.0.0.2:80"));
        assertThat(subscription.status().orElseThrow().detail())
                .contains("figures for each endpoint are missing", "subset");
    }

    @Test
    void envoysEndpointsAndGrpcsLocalitiesAreSummedByAddress() {
        ClusterStats.Builder envoy = cluster("own-name", 5).setClusterServiceName("cart~shard=1");
        envoy.addUpstreamLocalityStatsBuilder()
                .setTotalIssuedRequests(53)
                .addUpstreamEndpointStatsBuilder()
                .setTotalIssuedRequests(53)
                .setTotalSuccessfulRequests(40)
                .setTotalErrorRequests(10)
                .setTotalRequestsInProgress(3)
                .getAddressBuilder()
                .getSocketAddressBuilder()
                .setAddress("2001:db8::1")
                .setPortValue(80);
        new Client("envoy").report(envoy);
        new Client("grpc").report(grpc("cart", "[2001:db8::1]:80", 100, 0));
        followers = 3;
        flush();

        assertThat(measured).singleElement().satisfies(sum -> {
            assertThat(sum.address()).isEqualTo(Address.parse("[2001:db8::1]:80"));
            assertThat(List.of(sum.load().rps(), sum.load().eps(), sum.load().inflight()))
                    .containsExactly(30.0, 2.0, 3.0);
            assertThat(sum.calls()).extracting(Calls::failed).containsExactly(10.0, 0.0);
        });
        assertThat(subscription.status().orElseThrow().detail()).startsWith("2 of 3 clients report");
    }

    @Test
    void manyClientsAreKeptAsAFewGroupsAndAskedToReportLessOften() {
        List<Client> clients = IntStream.range(0, MAX_STREAMS + 1)
                .mapToObj(i -> new Client("client-" + i))
                .toList();
        clients.subList(0, MAX_STREAMS).forEach(client -> client.report(grpc("cart", "10.0.0.1:80", 5, 0)));
        flush();

        assertThat(measured.get(0).calls()).hasSizeBetween(2, 8);
        assertThat(measured.get(0).load().rps()).isCloseTo(MAX_STREAMS, within(0.01));
        assertThat(List.of(clients.get(0), clients.get(MAX_STREAMS - 1)))
                .extracting(client -> client.asked.getLoadReportingInterval().getSeconds()
                        + client.asked.getLoadReportingInterval().getNanos() / 1e9)
                .containsExactly(1.0, 1.5);
        assertThat(clients.get(MAX_STREAMS).ended.getDescription()).contains("--max-streams");
    }

    @Test
    void clientsOfOneCredentialAreOneClient() {
        credential = new ClientCredential("shop", service -> true);
        new Client("a").report(grpc("cart", "10.0.0.1:80", 5, 0));
        new Client("b").report(grpc("cart", "10.0.0.1:80", 5, 0));
        flush();

        assertThat(measured.get(0).calls())
                .singleElement()
                .extracting(Calls::answered)
                .isEqualTo(10.0);
    }

    @Test
    void aRightThatIsTakenAwayEndsTheCountingAndStatusSaysSo() {
        Client client = new Client("a");
        credential = new ClientCredential("viewer", service -> false);
        client.report(grpc("cart", "10.0.0.1:80", 0, 5));
        flush();
        pass(5);
        client.report(grpc("cart", "10.0.0.1:80", 0, 5));
        flush();

        assertThat(measured).isEmpty();
        assertThat(subscription.status().orElseThrow()).satisfies(status -> {
            assertThat(status.detail()).contains("viewer", "ignored");
            assertThat(status.remedy()).contains("report_calls");
        });
        assertThat(dropped("no_right")).isEqualTo(2);
    }

    @Test
    void whatIsStaleUnknownOrNoAddressIsLeftOut() {
        Client client = new Client("a");
        client.report(grpc("cart", "10.0.0.1:80", 0, 900)
                .mergeFrom(cluster("cart", 3600).build()));
        client.report(grpc("unknown", "10.0.0.1:80", 0, 5));
        client.report(grpc("cart", "no endpoints", 0, 5));
        client.report(grpc("cart", "10.0.0.2:80", -1, 5));
        flush();

        assertThat(measured).singleElement().extracting(sum -> sum.load().rps()).isEqualTo(1.0);
    }

    @Test
    void anEndpointThatIsNoLongerCalledReadsZeroAndSilenceGivesTheMemoryBack() {
        Client client = new Client("a");
        client.report(grpc("cart", "10.0.0.1:80", 5, 0));
        flush();
        assertThat(memory.used()).isPositive();
        pass(5);
        client.report(cluster("cart", 5));
        flush();
        assertThat(measured).extracting(sum -> sum.load().rps()).containsExactly(1.0, 0.0);

        pass(16);

        assertThat(subscription.status()).isEmpty();
        assertThat(memory.used()).isZero();
    }

    @Test
    void reportsWithNoRoomOrNoOwnerAreDroppedAndCounted() {
        Client client = new Client("a");
        client.report(grpc("cart", "10.0.0.1:80", 5, 0));
        forwarder.flush(name -> Optional.of(batch -> CompletableFuture.failedFuture(new IOException())));
        room = 0;
        client.report(grpc("cart", "10.0.0.1:80", 5, 0));
        flush();

        assertThat(measured).isEmpty();
        assertThat(List.of(dropped("undelivered"), dropped("memory"))).containsOnly(1.0);
    }

    @Test
    void damagedBytesAreParsedOrRefusedAsInvalid() {
        Random random = new Random(1);
        byte[] whole = LoadStatsRequest.newBuilder()
                .addClusterStats(grpc("cart", "10.0.0.1:80", 5, 1))
                .build()
                .toByteArray();
        int refused = 0;
        for (int i = 0; i < 2000; i++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            try {
                LoadStatsReport.MARSHALLER
                        .parse(new ByteArrayInputStream(damaged))
                        .clusters()
                        .forEach(EndpointCounts::of);
            } catch (StatusRuntimeException e) {
                assertThat(e.getStatus().getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
                refused++;
            }
        }
        assertThat(refused).isBetween(100, 1900);
    }

    @Override
    public String serviceOf(String cluster) {
        return cluster.startsWith("cart") ? "cart" : null;
    }

    @Override
    public int followers(String name) {
        return followers;
    }

    @Override
    public int size() {
        return 1;
    }

    private void flush() {
        forwarder.flush(name -> Optional.of(owner));
    }

    private void pass(int seconds) {
        now += TimeUnit.SECONDS.toNanos(seconds);
    }

    private double dropped(String reason) {
        return meters.counter("evenkeel.lrs.dropped", "reason", reason).count();
    }

    private static ClusterStats.Builder cluster(String name, int seconds) {
        ClusterStats.Builder stats = ClusterStats.newBuilder().setClusterName(name);
        stats.getLoadReportIntervalBuilder().setSeconds(seconds);
        return stats;
    }

    private static ClusterStats.Builder grpc(String name, String address, long succeeded, long errors) {
        ClusterStats.Builder stats = cluster(name, 5);
        stats.addUpstreamLocalityStatsBuilder()
                .setTotalIssuedRequests(succeeded + errors)
                .setTotalSuccessfulRequests(succeeded)
                .setTotalErrorRequests(errors)
                .getLocalityBuilder()
                .setSubZone(address);
        return stats;
    }
}
