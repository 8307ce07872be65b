package io.evenkeel.app.admin.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.EndpointLoad;
import io.evenkeel.proto.v1.Figures;
import io.evenkeel.proto.v1.LoadsByService;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServicesQuery;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Json;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableListingTest {
    private static final String ADDRESS = "10.0.0.1:80";
    private static final GroupView WORKERS =
            new GroupView(List.of(new GroupMember("sound", "unused:1"), new GroupMember("failing", "unused:2")));

    private final List<String> asked = new CopyOnWriteArrayList<>();

    @Test
    void eachOwnerIsAskedOnceAPageAndOneThatFailsIsNamedAndNotAskedAgain() throws IOException {
        List<Stored<RoutingTable>> tables = IntStream.range(0, 6000)
                .mapToObj(i -> new RoutingTable(
                        "s" + i, ClientSettings.DEFAULTS, List.of(Endpoint.active(Address.parse(ADDRESS), 1))))
                .map(table -> new Stored<>(table, 1))
                .toList();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new BothWorkers())
                .build()
                .start();
        JsonNode listing;
        try (StatusClient workers = new StatusClient(
                Optional.empty(),
                worker -> NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
                        .usePlaintext()
                        .build())) {
            workers.onWorkers(WORKERS);
            listing = Json.MAPPER.readTree(ApiResponse.listing("application/json", new TableListing(tables, workers))
                    .body()
                    .newInput());
        } finally {
            server.shutdownNow();
        }

        assertThat(asked).containsExactlyInAnyOrder("failing", "sound", "sound", "sound");
        assertThat(listing.path("unreachable")).map(JsonNode::asText).containsExactly("failing");
        assertThat(listing.path("services"))
                .hasSize(6000)
                .allMatch(table -> table.at("/endpoints/0").has("cpu")
                        == table.path("owner").asText().equals("sound"));
    }

    private final class BothWorkers extends WorkerStatusGrpc.WorkerStatusImplBase {
        @Override
        public void listLoads(ServicesQuery query, StreamObserver<LoadsByService> answer) {
            String owner = WORKERS.ownerOf(query.getServices(0)).orElseThrow().name();
            asked.add(owner);
            if (owner.equals("failing")) {
                answer.onError(Status.DEADLINE_EXCEEDED.asRuntimeException());
                return;
            }
            ServiceLoads loads = ServiceLoads.newBuilder()
                    .putEndpoints(
                            ADDRESS,
                            EndpointLoad.newBuilder()
                                    .setFigures(Figures.newBuilder().setCpu(0.5))
                                    .build())
                    .build();
            LoadsByService.Builder all = LoadsByService.newBuilder();
            query.getServicesList().forEach(service -> all.putServices(service, loads));
            answer.onNext(all.build());
            answer.onCompleted();
        }
    }
}
