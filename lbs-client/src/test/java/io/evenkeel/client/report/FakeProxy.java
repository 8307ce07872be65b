package io.evenkeel.client.report;

import static org.awaitility.Awaitility.await;

import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.awaitility.core.ConditionFactory;

/** Takes reports on a loopback port, and answers as it is told. */
final class FakeProxy extends LoadReportingGrpc.LoadReportingImplBase implements AutoCloseable {
    /** Every report that arrived, whatever the answer. */
    final List<Report> reports = new CopyOnWriteArrayList<>();

    private final Server server;
    private final int port;
    private volatile CompletableFuture<Status> answer = CompletableFuture.completedFuture(Status.OK);

    FakeProxy() throws IOException {
        this(0);
    }

    private FakeProxy(int port) throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                .addService(this)
                .directExecutor()
                .build()
                .start();
        this.port = server.getPort();
    }

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(10));
    }

    String target() {
        return "localhost:" + port;
    }

    void answer(Status status) {
        answer = CompletableFuture.completedFuture(status);
    }

    /** Answers nothing until the result is completed. */
    CompletableFuture<Status> hold() {
        answer = new CompletableFuture<>();
        return answer;
    }

    Report awaitReport(Predicate<Report> wanted) {
        return eventually()
                .until(() -> reports.stream().filter(wanted).findFirst(), found -> found.isPresent())
                .orElseThrow();
    }

    /** Sends GOAWAY, keeps the calls that it has, and leaves the port to a successor. */
    FakeProxy handOver() {
        server.shutdown();
        return eventually().ignoreException(IOException.class).until(() -> new FakeProxy(port), successor -> true);
    }

    @Override
    public void report(ReportBatch batch, StreamObserver<ReportAck> acks) {
        CompletableFuture<Status> due = answer;
        reports.addAll(Report.fromBatch(batch));
        var unused = due.thenAccept(status -> {
            if (status.isOk()) {
                acks.onNext(ReportAck.getDefaultInstance());
                acks.onCompleted();
            } else {
                acks.onError(status.asRuntimeException());
            }
        });
    }

    @Override
    public void close() {
        server.shutdownNow();
    }
}
