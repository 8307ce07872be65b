package io.evenkeel.core.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatusClientTest {
    @Test
    void aWorkerThatCannotBeAskedGivesNoAnswerAndNoError() throws IOException {
        Lag lag = Lag.newBuilder().setStreams(3).build();
        Server answering = InProcessServerBuilder.forName("answering")
                .directExecutor()
                .addService(new WorkerStatusGrpc.WorkerStatusImplBase() {
                    @Override
                    public void getLag(LagQuery query, StreamObserver<Lag> answer) {
                        answer.onNext(lag);
                        answer.onCompleted();
                    }
                })
                .build()
                .start();
        Server older =
                InProcessServerBuilder.forName("without-the-service").build().start();
        List<GroupMember> workers = Stream.of("answering", "without-the-service", "down", "unreadable", "gone")
                .map(name -> new GroupMember(name, name))
                .toList();

        try (StatusClient client = new StatusClient(Optional.empty(), worker -> {
            assertThat(worker.name()).isNotEqualTo("gone");
            if (worker.name().equals("unreadable")) {
                throw new InvalidValueException("address", worker.address(), "HOST:PORT");
            }
            return InProcessChannelBuilder.forName(worker.address())
                    .directExecutor()
                    .build();
        })) {
            client.onWorkers(new GroupView(workers.subList(0, 4)));

            assertThat(client.askAll(workers, StatusMethod.LAG, LagQuery.getDefaultInstance()))
                    .isEqualTo(Map.of(workers.get(0), lag));
        } finally {
            answering.shutdownNow();
            older.shutdownNow();
        }
    }
}
