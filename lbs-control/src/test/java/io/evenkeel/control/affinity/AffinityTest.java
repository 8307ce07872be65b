package io.evenkeel.control.affinity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings.Hash;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.affinity.KeyedFleet.Server;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The law under affinity, on models. {@code -Dseed} and {@code -Dfleets} choose other fleets for the first test, which prints its figures. */
class AffinityTest {
    private static final int SIZE = 20;
    private static final int SETTLING = 5 * KeyedFleet.ROUNDS_PER_MINUTE;

    @Test
    void aFleetWithPopularKeysIsLevelledAndThenMovesFew() {
        long first = Long.getLong("seed", 100);
        int count = Integer.getInteger("fleets", 5);
        double[] ratios = new double[count];
        double[] moves = new double[count];
        for (int i = 0; i < count; i++) {
            KeyedFleet fleet = settled(first + i);
            double before = fleet.moved;
            ratios[i] = mean(fleet.play(10 * KeyedFleet.ROUNDS_PER_MINUTE));
            moves[i] = (fleet.moved - before) / 10;
            assertThat(fleet.suspects).isEmpty();
            assertThat(fleet.spills()).isFalse();
        }
        Arrays.sort(ratios);
        Arrays.sort(moves);
        System.out.printf(
                "max/avg: median %.3f, worst %.3f, %d of %d above 1.10. Keys moved a minute: median %.2f%%, worst %.2f%%%n",
                ratios[count / 2],
                ratios[count - 1],
                Arrays.stream(ratios).filter(ratio -> ratio > 1.1).count(),
                count,
                100 * moves[count / 2],
                100 * moves[count - 1]);

        assertThat(ratios[count / 2]).isLessThan(1.08);
        assertThat(ratios[count - 1]).isLessThan(1.2);
        assertThat(moves[count / 2]).isLessThan(0.005);
    }

    @Test
    void anEndpointThatLeavesOrComesMovesLittleMoreThanItsOwnKeys() {
        KeyedFleet fleet = settled(1);
        Server leaver = fleet.servers.get(1);
        double share = fleet.weight(leaver) / SIZE;
        double before = fleet.moved;

        fleet.remove(leaver);

        assertThat(fleet.moved - before).isBetween(0.9 * share, 1.25 * share);

        fleet.play(SETTLING);
        RoutingTable without = fleet.table;
        Server newcomer = fleet.add(1);
        fleet.play(SETTLING);

        assertThat(new MovedKeys("here").between(without, fleet.table)).isLessThan(1.4 * fleet.weight(newcomer) / SIZE);
    }

    @Test
    void aKeyHotterThanAServerSpillsAndIsNamedUntilItCools() {
        KeyedFleet fleet = settled(2);
        fleet.hotKey = 0.1;
        Server home = fleet.withHotKey();

        assertThat(fleet.play(3)[0]).isGreaterThan(2);
        assertThat(fleet.spills()).isTrue();
        assertThat(fleet.balancer.hotKeys()).contains(home.address);

        fleet.play(SETTLING);

        assertThat(mean(fleet.play(12))).isLessThan(1.25);
        assertThat(fleet.servers).allMatch(server -> fleet.weight(server) > 0.3 * server.speed);

        fleet.changeOwner();
        fleet.play(1);
        assertThat(fleet.spills()).isTrue();

        fleet.hotKey = 0;
        fleet.play(2 * SETTLING);

        assertThat(fleet.spills()).isFalse();
        assertThat(fleet.balancer.hotKeys()).isEmpty();
        assertThat(mean(fleet.play(12))).isLessThan(1.12);
    }

    @Test
    void theOnlyCallerOfAnIdleServiceKeepsItsEndpoint() {
        KeyedFleet fleet = new KeyedFleet(3, 5);
        fleet.demand = 0.05;
        fleet.hotKey = 1;
        fleet.play(1);
        Server home = fleet.withHotKey();

        for (int round = 0; round < SETTLING; round++) {
            fleet.play(1);
            assertThat(fleet.spills()).isFalse();
            assertThat(fleet.withHotKey()).isSameAs(home);
        }
    }

    @Test
    void aHotKeyDoesNotKeepItsRequestsOnAServerThatFailsThem() {
        KeyedFleet fleet = new KeyedFleet(3, 5);
        fleet.demand = 0.1;
        fleet.hotKey = 0.5;
        fleet.play(12);
        Server home = fleet.withHotKey();

        home.failureRate = 0.9;
        fleet.play(24);

        assertThat(fleet.withHotKey()).isNotSameAs(home);
    }

    @Test
    void aColdCacheIsNotTakenForASlowMachine() {
        KeyedFleet fleet = settled(4);
        Server newcomer = fleet.add(1.4);
        double worst = 0;

        for (int round = 0; round < 360; round++) {
            newcomer.cost = 1 + 2 * Math.exp(-round / 48.0);
            fleet.play(1);
            worst = Math.max(worst, newcomer.load / fleet.meanLoad());
        }

        assertThat(worst).isLessThan(1.5);
        assertThat(newcomer.load / fleet.meanLoad()).isBetween(0.88, 1.1);
        assertThat(fleet.suspects).isEmpty();
    }

    @Test
    void aServerThatStopsWorkingGainsNoKeys() {
        KeyedFleet fleet = settled(5);
        Server sick = fleet.servers.get(4);
        double before = fleet.weight(sick);

        sick.cost = 0.02;
        fleet.play(SETTLING);

        assertThat(fleet.weight(sick)).isLessThan(before);
        assertThat(fleet.suspects).containsExactly(sick.address);
    }

    @Test
    void aNewOwnerMovesFewKeys() {
        KeyedFleet fleet = settled(6);
        double level = mean(fleet.play(SETTLING));
        double before = fleet.moved;

        fleet.changeOwner();

        assertThat(mean(fleet.play(24))).isLessThan(level + 0.02);
        assertThat(fleet.moved - before).isLessThan(0.02);
    }

    @Test
    void eachSideOfASplitHasItsShareOfTheKeysAndIsLevelled() {
        ServiceConfig plain = KeyedFleet.config(Hash.MAGLEV);
        KeyedFleet fleet = new KeyedFleet(
                7,
                SIZE,
                plain.withClients(
                        plain.clients().withSplit(Optional.of(new SplitSettings("version", Map.of("v2", 15.0))))));
        List<Server> canaries = fleet.servers.subList(0, 4);
        canaries.forEach(server -> server.labels = Map.of("version", "v2"));
        fleet.play(2 * SETTLING);

        assertThat(canaries.stream().mapToDouble(fleet::weight).sum() / SIZE).isCloseTo(0.15, within(0.001));
        for (List<Server> side : List.of(canaries, fleet.servers.subList(4, SIZE))) {
            double[] loads = side.stream().mapToDouble(server -> server.load).toArray();
            assertThat(Arrays.stream(loads).max().orElseThrow() / mean(loads)).isLessThan(1.15);
        }
        assertThat(mean(fleet.movesByMinute(5))).isLessThan(0.01);
    }

    @Test
    void weightsThatDoNotFollowLoadStayAsTheyAreAndAHotKeyStillSpills() {
        ServiceConfig pid = KeyedFleet.config(Hash.MAGLEV);
        KeyedFleet fleet = new KeyedFleet(
                8,
                SIZE,
                new ServiceConfig(
                        pid.service(),
                        pid.discovery(),
                        Map.of("round_robin", 100.0),
                        pid.metrics(),
                        pid.interval(),
                        pid.expireAfter(),
                        pid.slowStart(),
                        pid.clients()));
        fleet.hotKey = 0.2;

        fleet.play(24);

        assertThat(fleet.table.endpoints()).extracting(Endpoint::weight).containsOnly(Endpoint.MEAN_WEIGHT);
        assertThat(fleet.spills()).isTrue();
    }

    @Test
    void theRingAndFleetsThatCountNoRequestsAreLevelledToo() {
        KeyedFleet ring = new KeyedFleet(9, SIZE, KeyedFleet.config(Hash.RING));
        KeyedFleet cpuAlone = new KeyedFleet(9, SIZE);
        cpuAlone.countsRequests = false;

        for (KeyedFleet fleet : List.of(ring, cpuAlone)) {
            assertThat(fleet.play(SETTLING)[0]).isGreaterThan(1.3);
            assertThat(mean(fleet.play(SETTLING))).isLessThan(1.25);
        }
    }

    @Test
    void overflowTakesItsShareOfTheKeysAndGivesTheSameOnesBack() {
        KeyedFleet fleet = new KeyedFleet(10, SIZE);
        fleet.play(1);
        RoutingTable home = new RoutingTable(
                fleet.table.service(),
                fleet.table.clients().withOverflow(Optional.of(new OverflowSettings(List.of("west"), 0.8))),
                fleet.table.endpoints(),
                Map.of(),
                Map.of(
                        "west",
                        List.of(
                                Endpoint.active(Address.parse("10.255.0.1:80"), 10_000),
                                Endpoint.active(Address.parse("10.255.0.2:80"), 10_000))),
                Set.of(),
                false);
        MovedKeys moved = new MovedKeys("here");

        assertThat(moved.between(fleet.table, home)).isLessThan(0.005);
        assertThat(moved.between(home, home.withShares(Shares.NONE.withOverflow(Map.of("west", 0.2)))))
                .isBetween(0.19, 0.22);
        assertThat(moved.between(
                        home.withShares(Shares.NONE.withOverflow(Map.of("west", 0.2))),
                        home.withShares(Shares.NONE.withOverflow(Map.of("west", 0.1)))))
                .isBetween(0.09, 0.12);
    }

    private static KeyedFleet settled(long seed) {
        KeyedFleet fleet = new KeyedFleet(seed, SIZE);
        fleet.play(SETTLING);
        return fleet;
    }

    private static double mean(double[] figures) {
        return Arrays.stream(figures).average().orElseThrow();
    }
}
