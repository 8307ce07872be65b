package io.evenkeel.transport.listen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.PacedStream;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryBudgets;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Right;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A listener on a real socket, whose one service sends each message back. */
@Timeout(120)
class GrpcMemoryTest {
    private static final MethodDescriptor.Marshaller<ReportBatch> BATCH =
            ProtoUtils.marshaller(ReportBatch.getDefaultInstance());
    private static final MethodDescriptor<ReportBatch, ReportBatch> ECHO = MethodDescriptor.newBuilder(BATCH, BATCH)
            .setFullMethodName("test/Echo")
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .build();

    private final MemoryBudgets memory = new MemoryBudgets(64 << 20);
    private final AtomicInteger handled = new AtomicInteger();
    private final Closer owned = Closer.create();
    private HostPort address;

    @BeforeEach
    void listen() {
        MeterRegistry meters = new SimpleMeterRegistry();
        CredentialReloader reloader = new CredentialReloader(meters);
        AccessControl open = new AccessOptions().load(new CredentialOptions().load(reloader), reloader, meters);
        ServerServiceDefinition echo = ServerServiceDefinition.builder("test")
                .addMethod(
                        ECHO,
                        ServerCalls.asyncBidiStreamingCall(answers -> new PacedStream<ReportBatch, ReportBatch>(
                                answers,
                                batch -> {
                                    handled.incrementAndGet();
                                    return batch;
                                },
                                ended -> {})))
                .build();
        Sockets sockets = new Sockets(Map.of(), 100, memory);
        owned.register(sockets::close);
        GrpcListener listener = new GrpcListener(
                sockets,
                ListenAddress.of("--xds", new HostPort("127.0.0.1", 0), open, false),
                open,
                new GrpcListener.Offer(List.of(echo), method -> Right.READ, 16 << 20, List::of),
                MoreExecutors.directExecutor());
        owned.register(listener::close);
        address = listener.address();
    }

    @AfterEach
    void close() throws IOException {
        owned.close();
    }

    @Test
    void aMessageCountsOnlyUntilItIsHandled() {
        Echo echo = new Echo("identity");
        for (int i = 0; i < 5; i++) {
            echo.call.sendMessage(batchOf(1 << 20));
        }
        echo.call.request(5);
        echo.call.halfClose();

        assertThat(echo.end.join().getCode()).isEqualTo(Status.Code.OK);
        assertThat(echo.answers).hasValue(5);
        awaitUsed(memory.requests(), used -> used == 0);
    }

    @Test
    void oneWithNoRoomIsRefusedAndNeverHandled() {
        memory.requests().take(memory.requests().limit() - (1 << 20));

        Status refusal = new Echo("identity").exchange(batchOf(1 << 20));

        assertThat(refusal.getCode()).isEqualTo(Status.Code.UNAVAILABLE);
        assertThat(refusal.getDescription()).contains("requests under way");
        assertThat(handled).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"identity", "gzip"})
    void soIsOneThatCouldNeverFit(String compression) {
        Status refusal = new Echo(compression).exchange(batchOf(8 << 20));

        assertThat(refusal.getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
        assertThat(refusal.getDescription()).contains("-Xmx");
        assertThat(handled).hasValue(0);
    }

    @Test
    void soIsOneWithTooManyItemsToParse() {
        Status refusal = new Echo("identity")
                .exchange(ReportBatch.newBuilder()
                        .addAllReports(Collections.nCopies(FieldLimit.MAX_FIELDS + 1, LoadReport.getDefaultInstance()))
                        .build());

        assertThat(refusal.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        assertThat(handled).hasValue(0);
    }

    @Test
    void aStreamIsRefusedWhileClientsHaveAllTheirMemory() {
        Echo first = new Echo("identity");
        long held = MemoryCosts.CONNECTION + MemoryCosts.GRPC_CALL;
        awaitUsed(memory.clients(), used -> used == held);
        long filler = memory.clients().limit() - held;
        memory.clients().take(filler);

        assertThat(new Echo("identity").exchange(batchOf(1)).getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
        assertThat(first.exchange(batchOf(1)).getCode()).isEqualTo(Status.Code.OK);
        awaitUsed(memory.clients(), used -> used == filler + MemoryCosts.CONNECTION);
    }

    @Test
    void streamsWaitWhileTooMuchIsUnsentAndGoOnOnceItIsRead() {
        memory.unsent().take(memory.unsent().limit());
        Echo slow = new Echo("identity");
        slow.call.sendMessage(batchOf(1 << 20));
        awaitUsed(memory.unsent(), used -> used > memory.unsent().limit());

        Echo next = new Echo("identity");
        CompletableFuture<Status> exchanged = CompletableFuture.supplyAsync(() -> next.exchange(batchOf(1)));
        await().atMost(Duration.ofMinutes(1)).until(() -> memory.unsent().refusals() > 0);
        assertThat(handled).hasValue(1);

        slow.call.request(1);

        assertThat(exchanged.join().getCode()).isEqualTo(Status.Code.OK);
        assertThat(next.answers).hasValue(1);
    }

    private static ReportBatch batchOf(int bytes) {
        return ReportBatch.newBuilder()
                .addReports(LoadReport.newBuilder().setHostname("x".repeat(bytes)))
                .build();
    }

    private static void awaitUsed(MemoryBudget budget, Predicate<Long> condition) {
        await().atMost(Duration.ofMinutes(1)).until(budget::used, condition);
    }

    /** A stream on a connection of its own, which reads only when it is told to. */
    private final class Echo extends ClientCall.Listener<ReportBatch> {
        final ClientCall<ReportBatch, ReportBatch> call;
        final AtomicInteger answers = new AtomicInteger();
        final CompletableFuture<Status> end = new CompletableFuture<>();

        Echo(String compression) {
            ManagedChannel channel = NettyChannelBuilder.forAddress(address.host(), address.port())
                    .usePlaintext()
                    .flowControlWindow(64 << 10)
                    .build();
            owned.register(channel::shutdownNow);
            call = channel.newCall(ECHO, CallOptions.DEFAULT.withCompression(compression));
            call.start(this, new Metadata());
        }

        Status exchange(ReportBatch batch) {
            call.request(1);
            call.sendMessage(batch);
            call.halfClose();
            return end.join();
        }

        @Override
        public void onMessage(ReportBatch answer) {
            answers.incrementAndGet();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            end.complete(status);
        }
    }
}
