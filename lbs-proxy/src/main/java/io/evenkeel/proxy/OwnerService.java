package io.evenkeel.proxy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.ForwardAck;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.proto.v1.ServiceOwnerGrpc;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.function.Consumer;

/** The worker's end of a {@link GrpcLink}. */
public final class OwnerService extends ServiceOwnerGrpc.ServiceOwnerImplBase {
    private final Owner worker;
    private final FleetLimit fleet;
    private final Consumer<List<Report>> authorize;

    /** {@code authorize} refuses a batch by throwing a {@link StatusRuntimeException}. */
    public OwnerService(Owner worker, FleetLimit fleet, Consumer<List<Report>> authorize) {
        this.fleet = fleet;
        this.authorize = authorize;
        this.worker = worker;
    }

    @Override
    public void forward(ReportBatch batch, StreamObserver<ForwardAck> answer) {
        try {
            List<Report> reports = Report.fromBatch(batch);
            authorize.accept(reports);
            List<Report> admitted = fleet.admitEach(reports);
            answer.onNext(ForwardAck.newBuilder()
                    .addAllNotOwned(worker.accept(admitted))
                    .setFull(admitted.size() < reports.size() || fleet.isFull())
                    .build());
            answer.onCompleted();
        } catch (InvalidValueException e) {
            answer.onError(
                    Status.INVALID_ARGUMENT.withDescription(e.getMessage()).asRuntimeException());
        } catch (StatusRuntimeException e) {
            answer.onError(e);
        }
    }
}
