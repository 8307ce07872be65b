package io.evenkeel.sources.orca;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.xds.data.orca.v3.OrcaLoadReport;
import com.github.xds.service.orca.v3.OpenRcaServiceGrpc;
import com.github.xds.service.orca.v3.OrcaLoadReportRequest;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.testkit.Records;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Against a server that sends what it is told to, which a stock one would not. It has room for one stream. */
class OrcaSubscriptionTest {
    private static final ServiceConfig CONFIG = Records.with(
            ServiceConfig.defaults("cart"),
            "orca",
            Optional.of(new OrcaSettings(Optional.of("calls"), 1, Optional.empty())));

    private final String name = InProcessServerBuilder.generateName();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final AtomicLong clock = new AtomicLong();
    private final List<ServerCallStreamObserver<OrcaLoadReport>> calls = new CopyOnWriteArrayList<>();
    private final List<Measurement> heard = new CopyOnWriteArrayList<>();
    private final LoadSubscription subscription = new OrcaSource(
                    (endpoint, serverName) ->
                            InProcessChannelBuilder.forName(name).build(),
                    1,
                    thread,
                    clock::get,
                    meters)
            .subscribe("cart", heard::add);
    private Server server;

    @BeforeEach
    void subscribe() throws IOException {
        server = InProcessServerBuilder.forName(name)
                .addService(new OpenRcaServiceGrpc.OpenRcaServiceImplBase() {
                    @Override
                    public void streamCoreMetrics(OrcaLoadReportRequest request, StreamObserver<OrcaLoadReport> out) {
                        var call = (ServerCallStreamObserver<OrcaLoadReport>) out;
                        call.setOnCancelHandler(() -> {});
                        calls.add(call);
                    }
                })
                .build()
                .start();

        subscription.update(CONFIG, listed(1));
        await(() -> calls.size() == 1);
    }

    @AfterEach
    void stop() {
        subscription.close();
        server.shutdownNow();
        thread.shutdown();
    }

    @Test
    void zeroIsAFigureOnlyOnceTheStreamHasShownAnother() {
        send(OrcaLoadReport.newBuilder(), "empty", 1);
        send(cpu(0.5).putNamedMetrics("calls", 12), "taken", 1);
        send(OrcaLoadReport.newBuilder(), "taken", 2);

        assertThat(heard)
                .extracting(Measurement::load)
                .containsExactly(
                        Load.NONE,
                        new Load(0.5, null, null, 12.0, null, null),
                        new Load(0.0, null, null, null, null, null));
    }

    @Test
    void aFigureThatIsNegativeOrNoNumberCostsOnlyItsReport() {
        send(cpu(Double.NaN), "invalid", 1);
        send(cpu(0.5).putNamedMetrics("calls", -1), "invalid", 2);
        send(cpu(0.5), "taken", 1);

        assertThat(heard).hasSize(1);
    }

    @Test
    void aServerThatFloodsIsHungUpOnAndAskedAgainLater() {
        IntStream.range(0, 200).forEach(i -> calls.get(0).onNext(cpu(0.5).build()));

        await(() -> calls.get(0).isCancelled() && calls.size() == 2);
        assertThat(heard).hasSize(1);
    }

    @Test
    void anEndpointPastTheLimitGetsItsStreamWhenAnotherLeaves() {
        subscription.update(CONFIG, listed(1, 2));
        await(() -> streams("over_limit") == 1);
        assertThat(calls).hasSize(1);

        subscription.update(CONFIG, listed(2));
        await(() -> calls.get(0).isCancelled() && calls.size() == 2);
        send(cpu(0.5), "taken", 1);
        assertThat(heard).extracting(report -> report.address().port()).containsExactly(2);

        subscription.close();
        await(() -> calls.get(1).isCancelled() && streams("open") == 0);
    }

    @Test
    void theStreamDoesNotHoldUpAServersGracefulStop() {
        send(cpu(0.5), "taken", 1);

        server.shutdown();

        await(server::isTerminated);
    }

    /** Sends a report one interval after the last, and waits until that many have had this result. */
    private void send(OrcaLoadReport.Builder report, String result, int count) {
        clock.addAndGet(CONFIG.interval().toNanos());
        calls.get(calls.size() - 1).onNext(report.build());
        await(() -> meters.counter("evenkeel.orca.reports", "result", result).count() == count);
    }

    private double streams(String state) {
        return meters.get("evenkeel.orca.streams").tag("state", state).gauge().value();
    }

    private static OrcaLoadReport.Builder cpu(double cpu) {
        return OrcaLoadReport.newBuilder().setCpuUtilization(cpu);
    }

    private static List<DiscoveredEndpoint> listed(int... ports) {
        return IntStream.of(ports)
                .mapToObj(port -> new DiscoveredEndpoint(Address.parse("127.0.0.1:" + port), "", "", Map.of(), 1))
                .toList();
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }
}
