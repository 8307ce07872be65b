package io.evenkeel.core.xds;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.proto.v1.ClientQuery;
import io.evenkeel.proto.v1.ClientStatus;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** An xDS server on the test's own thread and clock, so that "nothing was sent" is a fact and not a timeout. */
final class Rig implements AutoCloseable {
    static final int MAX_STREAMS = 40;

    private record Alarm(Duration at, Runnable task) {}

    final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    final XdsServer xds;
    String identity = "store-a";
    long revision;
    LongSupplier storeRevision = () -> revision;

    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final Queue<Alarm> alarms = new PriorityQueue<>(Comparator.comparing(Alarm::at));
    private final Queue<Runnable> stalled = new ArrayDeque<>();
    private boolean stalling;
    private final Executor home = task -> (stalling ? stalled : tasks).add(task);
    private final Server server;
    private final ManagedChannel channel;
    private Duration now = Duration.ZERO;

    Rig() {
        xds = new XdsServer(
                "east",
                () -> storeRevision.getAsLong(),
                MAX_STREAMS,
                () -> home,
                (delay, task) -> alarms.add(new Alarm(now.plus(delay), task)),
                meters);
        String name = InProcessServerBuilder.generateName();
        try {
            server = InProcessServerBuilder.forName(name)
                    .executor(tasks::add)
                    .addServices(xds.services())
                    .build()
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        channel = InProcessChannelBuilder.forName(name).executor(tasks::add).build();
    }

    /** A server that has known its store, with services a and b, for a while. */
    static Rig settled() {
        Rig rig = new Rig();
        rig.put("a", 1, 1);
        rig.put("b", 1, 1);
        rig.advance(XdsServer.NEW_STORE_GRACE);
        return rig;
    }

    <Q, R> Wire<Q, R> open(MethodDescriptor<Q, R> method) {
        return new Wire<>(channel, method, this::settle);
    }

    List<ClientStatus> clients() {
        return xds.connectedClients()
                .find(ClientQuery.newBuilder()
                        .setLimit(MAX_STREAMS)
                        .setMaxNames(10)
                        .build())
                .getClientsList();
    }

    void put(String service, int... weights) {
        put(table(service, ClientSettings.DEFAULTS, weights));
    }

    void put(RoutingTable table) {
        revision++;
        apply(Map.of(table.service(), new Stored<>(table, revision)), Set.of());
    }

    void remove(String... services) {
        revision++;
        apply(Map.of(), Set.of(services));
    }

    /** The service's table is written anew, in a form that cannot be read. */
    void damage(String service) {
        revision++;
        var damage = UnreadableValueException.damaged(new StoreKey("tables", service), revision, "wrong checksum");
        xds.apply(new Changes<>(identity, revision, Map.of(), Set.of(), Map.of(service, damage)));
        settle();
    }

    void apply(Map<String, Stored<RoutingTable>> put, Set<String> removed) {
        xds.apply(new Changes<>(identity, revision, put, removed, Map.of()));
        settle();
    }

    void advance(Duration time) {
        Duration end = now.plus(time);
        while (!alarms.isEmpty() && alarms.element().at().compareTo(end) <= 0) {
            Alarm alarm = alarms.remove();
            now = alarm.at();
            alarm.task().run();
            settle();
        }
        now = end;
    }

    /** Streams hear of no change until this is over, as on a worker whose threads are busy. */
    void whilePushesStall(Runnable meanwhile) {
        stalling = true;
        meanwhile.run();
        stalling = false;
        tasks.addAll(stalled);
        stalled.clear();
        settle();
    }

    void settle() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    static RoutingTable table(String service, ClientSettings settings, int... weights) {
        return new RoutingTable(
                service,
                settings,
                IntStream.range(0, weights.length)
                        .mapToObj(i -> Endpoint.active(Address.parse("10.0.0." + (i + 1) + ":80"), weights[i]))
                        .toList());
    }

    static <M extends Message> M unpack(Any resource, Class<M> type) {
        try {
            return resource.unpack(type);
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }

    static List<Integer> weights(Any assignment) {
        return unpack(assignment, ClusterLoadAssignment.class).getEndpointsList().stream()
                .flatMap(locality -> locality.getLbEndpointsList().stream())
                .map(endpoint -> endpoint.getLoadBalancingWeight().getValue())
                .toList();
    }

    @Override
    public void close() {
        channel.shutdownNow();
        server.shutdownNow();
    }
}
