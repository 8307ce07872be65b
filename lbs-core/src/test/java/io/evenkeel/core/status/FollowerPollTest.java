package io.evenkeel.core.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class FollowerPollTest {
    @Test
    void aServiceHasNoClientsOnlyIfEveryWorkerSaysSo() throws IOException {
        GroupMember answering = new GroupMember("a", InProcessServerBuilder.generateName());
        Server server = InProcessServerBuilder.forName(answering.address())
                .addService(new WorkerStatusGrpc.WorkerStatusImplBase() {
                    @Override
                    public void getFollowers(FollowersQuery query, StreamObserver<Followers> answer) {
                        answer.onNext(Followers.newBuilder()
                                .putServices("used", Following.BY_NAME)
                                .build());
                        answer.onCompleted();
                    }
                })
                .build()
                .start();

        try (StatusClient workers = new StatusClient(
                Optional.empty(),
                worker -> InProcessChannelBuilder.forName(worker.address()).build())) {
            FollowerPoll poll = new FollowerPoll(workers);
            workers.onWorkers(new GroupView(List.of(answering)));
            assertThat(poll.ask(Set.of("used", "idle")))
                    .isEqualTo(Map.of("used", Following.BY_NAME, "idle", Following.NOBODY));

            workers.onWorkers(new GroupView(List.of(answering, new GroupMember("b", "down"))));
            assertThat(poll.ask(Set.of("used", "idle")))
                    .isEqualTo(Map.of("used", Following.BY_NAME, "idle", Following.NOT_KNOWN));
        } finally {
            server.shutdownNow();
        }
    }
}
