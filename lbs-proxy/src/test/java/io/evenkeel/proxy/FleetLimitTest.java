package io.evenkeel.proxy;

import static io.evenkeel.api.memory.MemoryCosts.OWNED_ENDPOINT;
import static io.evenkeel.api.memory.MemoryCosts.OWNED_SERVICE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FleetLimitTest {
    private static final int ROOM = 10;

    private final MemoryBudget budget =
            new MemoryBudget(MemoryBudget.Share.FLEET, () -> OWNED_SERVICE + ROOM * OWNED_ENDPOINT);
    private final List<Report> passedOn = new ArrayList<>();
    private long now;
    private final FleetLimit fleet = new FleetLimit(budget, true, () -> now);

    @Test
    void newcomersCountBeforeAnyTableShowsThemAndOnlyOnce() {
        admit(reports("cart", 0, ROOM));
        admit(reports("cart", 0, ROOM));
        assertRefused(reports("cart", ROOM, ROOM + 1));

        publish("cart", ROOM / 2);

        assertThat(budget.used()).isEqualTo(budget.limit());
        assertRefused(reports("cart", ROOM, ROOM + 1));
    }

    @Test
    void oneThatSaysGoodbyeLeavesRoomForOneSuccessor() {
        List<Endpoint> rows = new ArrayList<>(reports("cart", 0, ROOM).stream()
                .map(report -> Endpoint.active(report.address(), 1))
                .toList());
        rows.set(
                0,
                new Endpoint(
                        rows.get(0).address(),
                        "",
                        "",
                        Map.of(),
                        0,
                        Endpoint.State.DRAINING,
                        Map.of(),
                        0,
                        0,
                        0,
                        true,
                        Set.of()));
        RoutingTable table = new RoutingTable("cart", ClientSettings.DEFAULTS, rows);
        fleet.apply(new Changes<>("store", 1, Map.of("cart", new Stored<>(table, 1)), Set.of(), Map.of()));

        admit(reports("cart", ROOM, ROOM + 1));

        assertRefused(reports("cart", ROOM + 1, ROOM + 2));
    }

    @Test
    void oneEndpointTooManyDoesNotSilenceTheRestOfItsBatch() {
        publish("cart", ROOM - 1);

        assertThatThrownBy(() -> admit(reports("cart", 0, ROOM + 1)))
                .hasMessageContaining("10 of the 11 reports were taken");

        assertThat(passedOn).isEqualTo(reports("cart", 0, ROOM));
    }

    @Test
    void aHeldServiceAndItsListedEndpointsShareTheRoomWithReports() {
        List<DiscoveredEndpoint> listed = reports("cart", 0, ROOM + 1).stream()
                .map(report -> new DiscoveredEndpoint(report.address(), "", "", Map.of(), 1))
                .toList();
        assertThat(fleet.hold("cart")).isTrue();

        assertThat(fleet.admitListed("cart", listed)).isEqualTo(listed.subList(0, ROOM));

        assertThat(fleet.hold("basket")).isFalse();
        admit(reports("cart", 0, ROOM));
        assertRefused(reports("cart", ROOM, ROOM + 1));
    }

    @Test
    void knownEndpointsAreHeardEvenPastTheLimit() {
        publish("cart", 2 * ROOM);

        admit(reports("cart", 0, 2 * ROOM));
        assertThat(fleet.admitEach(reports("cart", 0, 3 * ROOM))).isEqualTo(reports("cart", 0, 2 * ROOM));
        assertThat(fleet.isFull()).isTrue();
    }

    @Test
    void aNewcomerThatNoTableShowsKeepsItsRoomOnlyWhileItReports() {
        admit(reports("cart", 0, ROOM));
        now += FleetLimit.NEWCOMER_TIME.toNanos();
        admit(reports("cart", 0, 1));
        now += FleetLimit.NEWCOMER_TIME.toNanos();

        admit(reports("cart", ROOM, 2 * ROOM - 1));
        assertRefused(reports("cart", 2 * ROOM, 2 * ROOM + 1));
    }

    @Test
    void aFullWorkerHasNewcomersRefusedUntilItStopsSayingSo() {
        publish("cart", 1);
        fleet.onWorkerFull();

        admit(reports("cart", 0, 1));
        assertRefused(reports("cart", 1, 2));

        now += FleetLimit.WORKER_FULL_TIME.toNanos();
        admit(reports("cart", 1, 2));
    }

    @Test
    void settingsAreRefusedOnlyIfTheyAddSomething() {
        publish("cart", 2 * ROOM);

        fleet.requireRoomFor(List.of(ServiceConfig.defaults("cart")));
        assertThatThrownBy(() -> fleet.requireRoomFor(List.of(ServiceConfig.defaults("basket"))))
                .isInstanceOf(OverLimitException.class);
    }

    @Property(seed = "1", tries = 200)
    void whateverCameAndWentAnEmptyFleetTakesNothing(@ForAll Random random) {
        List<String> services = List.of("cart", "basket");
        for (int step = 0; step < 30; step++) {
            String service = services.get(random.nextInt(2));
            switch (random.nextInt(6)) {
                case 0 -> publish(service, random.nextInt(ROOM));
                case 1 -> remove(Set.of(service));
                case 2 -> now += random.nextLong(FleetLimit.NEWCOMER_TIME.toNanos());
                case 3 -> fleet.hold(service);
                case 4 -> fleet.release(service);
                default -> fleet.admitEach(reports(service, random.nextInt(ROOM), ROOM));
            }
        }
        now += 2 * FleetLimit.NEWCOMER_TIME.toNanos();
        remove(Set.copyOf(services));
        services.forEach(fleet::release);

        assertThat(budget.used()).isZero();
    }

    private void admit(List<Report> reports) {
        fleet.admit(reports, passedOn::addAll);
    }

    private void assertRefused(List<Report> reports) {
        assertThatThrownBy(() -> admit(reports))
                .isInstanceOf(OverLimitException.class)
                .hasMessageContaining("-Xmx");
    }

    private static List<Report> reports(String service, int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> Rig.report(service, i, 0))
                .toList();
    }

    private void publish(String service, int endpoints) {
        RoutingTable table = new RoutingTable(
                service,
                ClientSettings.DEFAULTS,
                reports(service, 0, endpoints).stream()
                        .map(report -> Endpoint.active(report.address(), 1))
                        .toList());
        fleet.apply(new Changes<>("store", 1, Map.of(service, new Stored<>(table, 1)), Set.of(), Map.of()));
    }

    private void remove(Set<String> services) {
        fleet.apply(new Changes<>("store", 1, Map.of(), services, Map.of()));
    }
}
