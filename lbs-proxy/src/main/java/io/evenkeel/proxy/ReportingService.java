package io.evenkeel.proxy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.api.ReportProtos;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Reports over gRPC. */
public final class ReportingService extends LoadReportingGrpc.LoadReportingImplBase {
    private final Consumer<List<Report>> intake;
    private final int maxStreams;
    private final Set<Stream> streams = ConcurrentHashMap.newKeySet();

    /** {@code intake} must not block. It may refuse a batch with a {@link StatusRuntimeException}. */
    public ReportingService(Consumer<List<Report>> intake, int maxStreams) {
        this.intake = intake;
        this.maxStreams = maxStreams;
    }

    @Override
    public void report(ReportBatch batch, StreamObserver<ReportAck> acks) {
        try {
            acks.onNext(take(batch));
            acks.onCompleted();
        } catch (StatusRuntimeException e) {
            acks.onError(e);
        }
    }

    @Override
    public StreamObserver<ReportBatch> streamReports(StreamObserver<ReportAck> acks) {
        Stream stream = new Stream((ServerCallStreamObserver<ReportAck>) acks);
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
            intake.accept(ReportProtos.read(batch));
            return ReportAck.newBuilder().setAccepted(batch.getReportsCount()).build();
        } catch (InvalidValueException e) {
            throw Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException();
        } catch (OverLimitException e) {
            throw Status.RESOURCE_EXHAUSTED.withDescription(e.getMessage()).asRuntimeException();
        }
    }

    /** Reads a batch only when there is room for its ack, so a reporter that never reads acks costs no memory. */
    private final class Stream implements StreamObserver<ReportBatch> {
        private final ServerCallStreamObserver<ReportAck> acks;
        private boolean asked;
        private boolean ended;

        Stream(ServerCallStreamObserver<ReportAck> acks) {
            this.acks = acks;
            acks.disableAutoRequest();
            acks.setOnReadyHandler(this::askForMore);
            acks.setOnCancelHandler(this::forget);
        }

        @Override
        public synchronized void onNext(ReportBatch batch) {
            asked = false;
            try {
                if (!ended) {
                    acks.onNext(take(batch));
                    askForMore();
                }
            } catch (StatusRuntimeException e) {
                end(e.getStatus());
            }
        }

        @Override
        public void onError(Throwable cause) {
            forget();
        }

        @Override
        public synchronized void onCompleted() {
            if (forget()) {
                acks.onCompleted();
            }
        }

        synchronized void end(Status status) {
            if (forget()) {
                acks.onError(status.asRuntimeException());
            }
        }

        private synchronized void askForMore() {
            if (!asked && acks.isReady()) {
                asked = true;
                acks.request(1);
            }
        }

        /** Returns whether the stream was still open. */
        private synchronized boolean forget() {
            boolean open = !ended;
            ended = true;
            streams.remove(this);
            return open;
        }
    }
}
