package io.evenkeel.proxy;

import com.google.common.base.Enums;
import io.evenkeel.api.Address;
import io.evenkeel.api.Report;
import io.evenkeel.api.ReportProtos;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Suspicion;
import io.evenkeel.proto.v1.DescribeRequest;
import io.evenkeel.proto.v1.Description;
import io.evenkeel.proto.v1.ForwardAck;
import io.evenkeel.proto.v1.ServiceOwnerGrpc;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** To a worker in another process, over one connection. */
public final class GrpcLink implements Link {
    private static final Duration DELIVERY_DEADLINE = Duration.ofSeconds(5);
    /** Someone is waiting for a table, which can be shown without these figures. */
    private static final Duration STATUS_DEADLINE = Duration.ofSeconds(1);

    private final ManagedChannel channel;
    private final ServiceOwnerGrpc.ServiceOwnerStub worker;
    private volatile boolean failing;

    public GrpcLink(ManagedChannel channel) {
        this.channel = channel;
        this.worker = ServiceOwnerGrpc.newStub(channel);
    }

    @Override
    public CompletableFuture<Set<String>> deliver(List<Report> reports) {
        if (failing) {
            // The outbox paces attempts. gRPC's own backoff would grow to two minutes.
            channel.resetConnectBackoff();
        }
        Answer<ForwardAck> answer = new Answer<>();
        worker.withDeadlineAfter(DELIVERY_DEADLINE).forward(ReportProtos.write(reports), answer);
        return answer.whenComplete((ack, failure) -> failing = failure != null)
                .thenApply(ack -> Set.copyOf(ack.getNotOwnedList()));
    }

    @Override
    public CompletableFuture<Optional<ServiceStatus>> status(String service) {
        Answer<Description> answer = new Answer<>();
        worker.withDeadlineAfter(STATUS_DEADLINE)
                .describe(DescribeRequest.newBuilder().setService(service).build(), answer);
        return answer.thenApply(description -> Optional.of(read(description)));
    }

    private static ServiceStatus read(Description description) {
        Map<Address, Suspicion> suspects = new HashMap<>();
        description
                .getSuspectsMap()
                .forEach((address, name) -> Enums.getIfPresent(Suspicion.class, name)
                        .toJavaUtil()
                        .ifPresent(why -> suspects.put(Address.parse(address), why)));
        return new ServiceStatus(
                description.hasMaxOverAvg() ? description.getMaxOverAvg() : null,
                description.hasHolding() ? description.getHolding() : null,
                description.getSkippedRounds(),
                description.getLoadsList().stream()
                        .map(ReportProtos::read)
                        .collect(Collectors.toMap(Report::address, Report::load)),
                Map.of(),
                null,
                null,
                null,
                suspects);
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private static final class Answer<T> extends CompletableFuture<T> implements StreamObserver<T> {
        @Override
        public void onNext(T value) {
            complete(value);
        }

        @Override
        public void onError(Throwable cause) {
            completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {}
    }
}
