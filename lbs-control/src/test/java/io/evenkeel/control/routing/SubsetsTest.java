package io.evenkeel.control.routing;

import static io.evenkeel.control.routing.Fleets.addresses;
import static io.evenkeel.control.routing.Fleets.assign;
import static io.evenkeel.control.routing.Fleets.fleet;
import static io.evenkeel.control.routing.Fleets.routes;
import static io.evenkeel.control.routing.Fleets.targets;
import static io.evenkeel.control.routing.Fleets.zone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubsetsTest {
    private static ClientSettings subset(int size) {
        return Fleets.settings(size, false);
    }

    private static List<Endpoint> anyFleet(Random random) {
        return fleet(random, random.ints(random.nextInt(1, 6), 1, 30).toArray());
    }

    @Property(seed = "1", tries = 100)
    void everyClientGetsAsManyEndpointsAsAskedOrAllThereAre(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 40) int size) {
        List<Endpoint> fleet = anyFleet(new Random(seed));
        Routes routes = routes(subset(size), fleet);

        for (int client = 0; client < 20; client++) {
            assertThat(addresses(assign(routes, "client-" + client, ""))).hasSize(Math.min(size, fleet.size()));
        }
    }

    /** Hashing leaves each endpoint's count of clients a standard deviation of 6%, which no stateless scheme avoids. */
    @Property(seed = "2", tries = 50)
    void aThousandClientsOnTenOfFiftyCoverTheFleetEvenly(
            @ForAll long seed, @ForAll @IntRange(min = 0, max = 2) int layout) {
        int[][] zones = {{50}, {17, 17, 16}, {30, 15, 5}};
        Routes routes = routes(subset(10), fleet(new Random(seed), zones[layout]));
        Multiset<Address> clients = HashMultiset.create();

        for (int client = 0; client < 1000; client++) {
            clients.addAll(addresses(assign(routes, "web-" + seed + "-" + client, "")));
        }

        assertThat(clients.entrySet()).hasSize(50).allMatch(entry -> entry.getCount() <= 1.25 * 200);
    }

    @Property(seed = "3", tries = 100)
    void everySubsetHasEachZoneInProportion(@ForAll long seed, @ForAll @IntRange(min = 3, max = 20) int size) {
        Random random = new Random(seed);
        int[] zones = random.ints(3, 10, 40).toArray();
        List<Endpoint> fleet = fleet(random, zones);
        Routes routes = routes(subset(size), fleet);

        for (int client = 0; client < 20; client++) {
            Assignment assignment = assign(routes, "client-" + client, "");
            for (int zone = 0; zone < zones.length; zone++) {
                assertThat(size * Fleets.share(assignment, Fleets.in(zone(zone))))
                        .isCloseTo((double) size * zones[zone] / fleet.size(), within(1.5));
            }
        }
    }

    @Property(seed = "4", tries = 300)
    void oneEndpointJoiningOrLeavingChangesAtMostTwoEntriesOfAnySubset(
            @ForAll long seed, @ForAll @IntRange(min = 2, max = 30) int size, @ForAll boolean affinity) {
        Random random = new Random(seed);
        List<Endpoint> larger = anyFleet(random);
        List<Endpoint> smaller = new ArrayList<>(larger);
        Endpoint gone = smaller.remove(random.nextInt(smaller.size()));
        // A zone's first or last endpoint turns affinity on or off for some clients, who then want other endpoints.
        boolean zoneStays = smaller.stream().anyMatch(other -> other.zone().equals(gone.zone()));
        ClientSettings settings = Fleets.settings(size, affinity && zoneStays);
        Routes with = routes(settings, larger);
        Routes without = routes(settings, smaller);

        for (int client = 0; client < 60; client++) {
            Set<Address> before = addresses(assign(with, "client-" + client, zone(client % 3)));
            Set<Address> after = addresses(assign(without, "client-" + client, zone(client % 3)));
            assertThat(Sets.difference(before, after)).hasSizeLessThanOrEqualTo(2);
            assertThat(Sets.difference(after, before)).hasSizeLessThanOrEqualTo(2);
        }
    }

    @Test
    void subsetsOverlapSoAsToConnectTheWholeFleet() {
        Routes routes = routes(subset(5), fleet(new Random(1), 40, 30, 30));
        List<Set<Address>> subsets = IntStream.range(0, 300)
                .mapToObj(client -> addresses(assign(routes, "client-" + client, "")))
                .toList();
        Set<Address> reached = new HashSet<>(subsets.get(0));

        // Few hops matter as much as connection: load crosses one in a round at best.
        for (int hop = 0; hop < 4; hop++) {
            Set<Address> before = Set.copyOf(reached);
            subsets.stream()
                    .filter(subset -> subset.stream().anyMatch(before::contains))
                    .forEach(reached::addAll);
        }

        assertThat(reached).hasSize(100);
    }

    /** The least possible is one connection for each endpoint that a client loses. Zones' entries move at each step, too. */
    @ParameterizedTest
    @CsvSource({"1, 1, 2.3", "3, 5, 3"})
    void aRollingUpdateCostsLittleMoreThanTheEndpointsThatLeave(int zones, int batch, double most) {
        Random random = new Random(1);
        List<Endpoint> fleet = fleet(
                random, IntStream.generate(() -> 1_200 / zones).limit(zones).toArray());
        Collections.shuffle(fleet, random);
        List<Set<Address>> held = subsetsOf(fleet);
        int opened = 0;
        for (int done = 0; done < 60; done += batch) {
            List<Endpoint> leaving = List.copyOf(fleet.subList(0, batch));
            List<Endpoint> coming = leaving.stream()
                    .map(old -> Fleets.endpoint(Fleets.address(random), zone(random.nextInt(zones)), 1, Map.of()))
                    .toList();
            for (Runnable step : List.<Runnable>of(() -> fleet.removeAll(leaving), () -> fleet.addAll(coming))) {
                step.run();
                List<Set<Address>> next = subsetsOf(fleet);
                for (int client = 0; client < next.size(); client++) {
                    opened +=
                            Sets.difference(next.get(client), held.get(client)).size();
                }
                held = next;
            }
        }

        // Of its 20, a client loses a twentieth.
        assertThat((double) opened / held.size()).isBetween(1.0, most);
    }

    private static List<Set<Address>> subsetsOf(List<Endpoint> fleet) {
        Routes routes = routes(subset(20), fleet);
        return IntStream.range(0, 300)
                .mapToObj(client -> addresses(assign(routes, "client-" + client, "")))
                .toList();
    }

    @Test
    void clientsThatCannotTakeEveryEndpointAreGivenHalfOfWhatTheyCan() {
        Routes routes = routes(subset(0), fleet(new Random(1), 60, 41));

        assertThat(addresses(assign(routes.limitedTo(101), "client", ""))).hasSize(101);
        assertThat(addresses(assign(routes.limitedTo(100), "client", ""))).hasSize(50);
    }

    /** Workers of different releases serve the same clients. If this changes, the changelog must say that clients reconnect. */
    @Test
    void aClientsSubsetIsTheSameInEveryProcess() {
        List<Endpoint> fleet = IntStream.rangeClosed(1, 30)
                .mapToObj(i -> Fleets.endpoint(Address.parse("10.0.0." + i + ":80"), zone(i % 2), 1, Map.of()))
                .toList();

        assertThat(targets(assign(routes(subset(4), fleet), "web-7", "")))
                .extracting(target -> target.endpoint().address().ip())
                .containsExactly("10.0.0.6", "10.0.0.7", "10.0.0.16", "10.0.0.19");
    }
}
