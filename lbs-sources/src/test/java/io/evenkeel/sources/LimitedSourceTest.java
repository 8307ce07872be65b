package io.evenkeel.sources;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.memory.FleetRoom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LimitedSourceTest {
    private final List<List<Integer>> told = new ArrayList<>();
    private final Queue<Runnable> retries = new ArrayDeque<>();
    private EndpointSource.ListListener source;
    private int room;

    @Test
    void publishedEndpointsStayAndNewOnesWaitForRoom() {
        follow(3, 4);
        room = 1;
        list(1, 2, 3, 4);
        retries.remove().run();
        room = 1;
        retries.remove().run();

        assertThat(told).containsExactly(List.of(1, 3, 4), List.of(1, 2, 3, 4));
        assertThat(retries).isEmpty();
    }

    @Test
    void aRollingUpdateGoesThroughWithNoRoomAtAll() {
        follow(1, 2);

        list(1, 2, 3);
        list(2, 3, 4);
        list(3, 4);

        assertThat(told).containsExactly(List.of(1, 2), List.of(2, 3), List.of(3, 4));
    }

    @Test
    void aListOfWhichNothingFitsIsNotToldAsEmptyAndTakesNoRoomOnceClosed() {
        SourceSubscription subscription = follow();
        list(1);

        subscription.close();
        room = 1;
        retries.remove().run();

        assertThat(told).isEmpty();
        assertThat(room).isEqualTo(1);
    }

    private SourceSubscription follow(int... published) {
        EndpointSource inner = (service, discovery, rows, listener) -> {
            source = listener;
            return SourceSubscription.NONE;
        };
        var timer = new ScheduledThreadPoolExecutor(0) {
            @Override
            public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
                retries.add(task);
                return null;
            }
        };
        return new LimitedSource(inner, new CountedRoom(), timer)
                .follow(
                        "cart",
                        new Discovery.OptedIn(),
                        IntStream.of(published)
                                .mapToObj(port -> Endpoint.active(address(port), 1))
                                .toList(),
                        list -> told.add(list.stream()
                                .map(endpoint -> endpoint.address().port())
                                .toList()));
    }

    private void list(int... ports) {
        source.listed(IntStream.of(ports)
                .mapToObj(port -> new DiscoveredEndpoint(address(port), "", "", Map.of(), 1))
                .toList());
    }

    private static Address address(int port) {
        return Address.parse("127.0.0.1:" + port);
    }

    private final class CountedRoom implements FleetRoom {
        @Override
        public boolean hold(String service) {
            return true;
        }

        @Override
        public void release(String service) {}

        @Override
        public List<DiscoveredEndpoint> admitListed(String service, List<DiscoveredEndpoint> endpoints) {
            List<DiscoveredEndpoint> admitted = endpoints.stream().limit(room).toList();
            room -= admitted.size();
            return admitted;
        }
    }
}
