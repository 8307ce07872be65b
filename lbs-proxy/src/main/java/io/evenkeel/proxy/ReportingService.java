package io.evenkeel.proxy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.PacedStream;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Reports over gRPC. */
public final class ReportingService extends LoadReportingGrpc.LoadReportingImplBase {
    private final Consumer<List<Report>> intake;
    private final int maxStreams;
    private final Set<PacedStream<ReportBatch, ReportAck>> streams = ConcurrentHashMap.newKeySet();

    /** {@code intake} must not block. It may refuse a batch with a {@link StatusRuntimeException}. */
    public ReportingService(Consumer<List<Report>> intake, int maxStreams) {
        this.intake = intake;
        this.maxStreams = maxStreams;
    }

    @Override
    public void report(ReportBatch batch, StreamObserver<ReportAck> acks) {
        PacedStream.answerOnce(batch, acks, this::take);
    }

    @Override
    public StreamObserver<ReportBatch> streamReports(StreamObserver<ReportAck> acks) {
        PacedStream<ReportBatch, ReportAck> stream = new PacedStream<>(acks, this::take, streams::remove);
        if (streams.size() >= maxStreams) {
            stream.end(Status.RESOURCE_EXHAUSTED.withDescription("this process has its limit of " + maxStreams
                    + " report streams; add proxies, or raise --max-streams"));
        } else {
            streams.add(stream);
        }
        return stream;
    }

    /** For each open stream, the way to end it. A batch that has no ack by then was not taken. */
    public List<Runnable> streamEnds() {
        Status stopping = Status.UNAVAILABLE.withDescription("this proxy is stopping");
        return streams.stream()
                .<Runnable>map(stream -> () -> stream.end(stopping))
                .toList();
    }

    private ReportAck take(ReportBatch batch) {
        try {
            intake.accept(Report.fromBatch(batch));
            return ReportAck.newBuilder().setAccepted(batch.getReportsCount()).build();
        } catch (InvalidValueException e) {
            throw Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException();
        } catch (OverLimitException e) {
            throw Status.RESOURCE_EXHAUSTED.withDescription(e.getMessage()).asRuntimeException();
        }
    }
}
