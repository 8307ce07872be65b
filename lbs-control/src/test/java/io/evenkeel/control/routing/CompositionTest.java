package io.evenkeel.control.routing;

import static io.evenkeel.control.routing.Fleets.HOME;
import static io.evenkeel.control.routing.Fleets.SERVICE;
import static io.evenkeel.control.routing.Fleets.addresses;
import static io.evenkeel.control.routing.Fleets.share;
import static io.evenkeel.control.routing.Fleets.targets;
import static io.evenkeel.control.routing.Fleets.zone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.testkit.Records;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Subsets, zones, shards, drains and datacenters, in every mixture. */
class CompositionTest {
    private static final int ZONES = 4;
    private static final int[] WEIGHTS = {0, 1, 100, 10_000, 10_000, 12_345, 160_000};

    /** One client's request. The table's spill may speak of zones that have since gone. */
    record Case(RoutingTable table, Selector selector, String nodeId, String zone) {
        Assignment assignment() {
            return Fleets.assign(new Routes(table, HOME, selector), nodeId, zone);
        }

        List<Endpoint> eligible(String datacenter) {
            return (datacenter.equals(HOME) ? table.endpoints() : table.remote().getOrDefault(datacenter, List.of()))
                    .stream()
                            .filter(endpoint -> endpoint.weight() > 0 && selector.matches(endpoint))
                            .toList();
        }

        Case with(ClientSettings settings, Shares shares) {
            return new Case(Records.with(table, "clients", settings).withShares(shares), selector, nodeId, zone);
        }

        Case with(List<Endpoint> endpoints, Map<String, Map<String, Double>> spill) {
            RoutingTable other =
                    new RoutingTable(SERVICE, table.clients(), endpoints, spill, table.remote(), Set.of(), false);
            return new Case(other, selector, nodeId, zone);
        }
    }

    @Property(seed = "1", tries = 1000)
    void everyAssignmentIsOneThatClientsAccept(@ForAll("cases") Case asked) {
        Assignment assignment = asked.assignment();

        assertThat(addresses(assignment)).hasSameSizeAs(targets(assignment));
        assertThat(assignment.priorities()).allSatisfy(priority -> {
            assertThat(priority).isNotEmpty().allMatch(target -> target.weight() >= 1);
            assertThat(priority.stream().mapToLong(Target::weight).sum()).isLessThanOrEqualTo(Integer.MAX_VALUE);
        });
    }

    @Property(seed = "2", tries = 500)
    void aClientGetsOnlyItsShardsEndpointsInRotationAndSomeIfThereAreAny(@ForAll("cases") Case asked) {
        List<Target> targets = targets(asked.assignment());
        int subset = asked.table().clients().subset().orElse(Integer.MAX_VALUE);

        assertThat(targets)
                .allMatch(target -> asked.eligible(target.datacenter()).contains(target.endpoint()));
        // Its zone, the other zones and the other datacenter each get an entry, even in a smaller subset.
        assertThat(targets).hasSizeLessThanOrEqualTo(Math.max(subset, 3));
        assertThat(targets.isEmpty())
                .isEqualTo(asked.table().clients().percentFrom(HOME).keySet().stream()
                        .allMatch(datacenter -> asked.eligible(datacenter).isEmpty()));
    }

    @Property(seed = "3", tries = 500)
    void theSplitBetweenDatacentersHoldsForEveryClient(@ForAll("cases") Case asked) {
        if (!asked.eligible(HOME).isEmpty() && !asked.eligible("west").isEmpty()) {
            double wanted = asked.table().clients().percentFrom(HOME).getOrDefault("west", 0.0) / 100;

            assertThat(share(asked.assignment(), target -> target.datacenter().equals("west")))
                    .isCloseTo(wanted, within(1e-6));
        }
    }

    @Property(seed = "4", tries = 500)
    void weightsAndSpillNeverChangeWhichEndpointsAClientHas(@ForAll("cases") Case asked, @ForAll long seed) {
        Random random = new Random(seed);
        List<Endpoint> reweighed = asked.table().endpoints().stream()
                .map(row -> row.weight() == 0 ? row : Fleets.weighing(row, random.nextInt(1, 160_000)))
                .toList();

        assertThat(addresses(asked.with(reweighed, spill(random)).assignment()))
                .isEqualTo(addresses(asked.assignment()));
    }

    @Property(seed = "5", tries = 500)
    void drainedEndpointsAndOtherShardsMakeNoDifference(@ForAll("cases") Case asked) {
        assertThat(asked.with(asked.eligible(HOME), asked.table().spill()).assignment())
                .isEqualTo(asked.assignment());
    }

    @Property(seed = "6", tries = 200)
    void datacentersThatShareAnAddressDoNotListItTwice(@ForAll("cases") Case asked) {
        List<Endpoint> clashing = Stream.concat(
                        asked.table().endpoints().stream(), asked.table().remote().get("west").stream())
                .toList();

        assertThat(targets(asked.with(clashing, Map.of()).assignment()))
                .extracting(target -> target.endpoint().address())
                .doesNotHaveDuplicates();
    }

    @Property(seed = "7", tries = 500)
    void overflowTakesFromHomesShareAndCostsNoClientAnEndpointAtHome(@ForAll("cases") Case asked) {
        ClientSettings settings =
                asked.table().clients().withOverflow(Optional.of(new OverflowSettings(List.of("west"), 0.8)));
        Case calm = asked.with(settings, Shares.NONE);
        Case full = asked.with(settings, Shares.NONE.withOverflow(Map.of("west", 0.3)));
        double home = settings.percentFrom(HOME).getOrDefault(HOME, 0.0) / 100;

        if (!asked.eligible(HOME).isEmpty() && !asked.eligible("west").isEmpty()) {
            assertThat(calm.assignment()).isEqualTo(asked.assignment());
            assertThat(share(full.assignment(), target -> target.datacenter().equals(HOME)))
                    .isCloseTo(0.7 * home, within(1e-6));
            assertThat(addresses(full.assignment())).containsAll(addresses(calm.assignment()));
        }
    }

    @Property(seed = "8", tries = 500)
    void everyClientGivesASideItsShareOfWhatStaysAtHome(@ForAll("cases") Case asked) {
        Case split = asked.with(
                asked.table().clients().withSplit(Optional.of(new SplitSettings("version", Map.of("1", 5.0)))),
                new Shares(
                        Map.of(
                                "",
                                new Shares.Side(0.95, "", Map.of()),
                                "1",
                                new Shares.Side(0.05, "", asked.table().spill())),
                        Map.of()));
        Predicate<Endpoint> canary =
                endpoint -> endpoint.labels().get("version").equals("1");
        Predicate<Target> here = target -> target.datacenter().equals(HOME);

        if (asked.eligible(HOME).stream().anyMatch(canary)
                && !asked.eligible(HOME).stream().allMatch(canary)) {
            assertThat(share(split.assignment(), here.and(target -> canary.test(target.endpoint()))))
                    .isCloseTo(0.05 * share(split.assignment(), here), within(1e-6));
        }
    }

    @Provide
    Arbitrary<Case> cases() {
        return Arbitraries.longs().map(seed -> anyCase(new Random(seed)));
    }

    private static Case anyCase(Random random) {
        ClientSettings settings = Fleets.settings(0, random.nextInt(4) > 0);
        if (random.nextBoolean()) {
            settings = Fleets.settings(random.nextInt(1, 15), settings.zoneAffinity());
        }
        if (random.nextBoolean()) {
            double west = List.of(0.0, 0.1, 20.0, 100.0).get(random.nextInt(4));
            settings = Records.with(settings, "datacenters", Map.of(HOME, Map.of(HOME, 100 - west, "west", west)));
        }
        RoutingTable table = new RoutingTable(
                SERVICE,
                settings,
                endpoints(random),
                spill(random),
                Map.of("west", endpoints(random)),
                Set.of(),
                false);
        Selector selector = new Selector(SERVICE, random.nextBoolean() ? Map.of() : Map.of("shard", "1"));
        return new Case(table, selector, "client-" + random.nextInt(), anyZone(random));
    }

    private static List<Endpoint> endpoints(Random random) {
        List<Endpoint> endpoints = new ArrayList<>();
        for (int left = random.nextInt(random.nextBoolean() ? 5 : 60); left > 0; left--) {
            Address address = Fleets.address(random);
            int weight = WEIGHTS[random.nextInt(WEIGHTS.length)];
            endpoints.add(Fleets.endpoint(
                    address,
                    anyZone(random),
                    weight,
                    Map.of("shard", "" + random.nextInt(3), "version", "" + address.port() % 2)));
        }
        return endpoints;
    }

    private static Map<String, Map<String, Double>> spill(Random random) {
        Map<String, Map<String, Double>> spill = new HashMap<>();
        for (int from = random.nextInt(ZONES); from < ZONES; from++) {
            Map<String, Double> row = new HashMap<>();
            double left = 1;
            while (random.nextBoolean()) {
                double part = left * random.nextDouble();
                row.merge(anyZone(random), part, Double::sum);
                left -= part;
            }
            row.merge(anyZone(random), left, Double::sum);
            spill.put(zone(from), row);
        }
        return spill;
    }

    private static String anyZone(Random random) {
        return random.nextInt(10) == 0 ? "" : zone(random.nextInt(ZONES));
    }
}
