package io.evenkeel.control.routing;

import static io.evenkeel.control.routing.Fleets.assign;
import static io.evenkeel.control.routing.Fleets.fleet;
import static io.evenkeel.control.routing.Fleets.in;
import static io.evenkeel.control.routing.Fleets.routes;
import static io.evenkeel.control.routing.Fleets.share;
import static io.evenkeel.control.routing.Fleets.zone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.testkit.Records;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZoneRoutesTest {
    private static final ClientSettings AFFINITY = Fleets.settings(0, true);
    private static final Map<String, Map<String, Double>> SPILL =
            Map.of(zone(0), Map.of(zone(0), 0.5, zone(1), 0.4, zone(2), 0.1));

    private final List<Endpoint> fleet = fleet(new Random(1), 10, 10, 10);

    @Test
    void withoutSpillAClientUsesItsOwnZoneAndTheOthersStandBy() {
        Assignment assignment = assign(routes(AFFINITY, fleet), "web", zone(1));

        assertThat(assignment.priorities().get(0)).hasSize(10).allMatch(in(zone(1)));
        assertThat(assignment.priorities().get(1)).hasSize(20);
    }

    @ParameterizedTest
    @ValueSource(ints = {12, 30})
    void eachZoneGetsThePartThatTheTableGivesIt(int subset) {
        Routes routes = routes(Fleets.settings(subset, true), fleet, SPILL, Map.of());
        List<Assignment> assignments = IntStream.range(0, 500)
                .mapToObj(client -> assign(routes, "web-" + client, zone(0)))
                .toList();

        assertThat(assignments)
                .allSatisfy(
                        assignment -> assertThat(share(assignment, in(zone(0)))).isCloseTo(0.5, within(1e-6)));
        // A subset may have an entry more of one far zone than of another, so their parts hold over many clients.
        assertThat(assignments.stream()
                        .mapToDouble(assignment -> share(assignment, in(zone(1))))
                        .average()
                        .orElseThrow())
                .isCloseTo(0.4, within(0.01));
    }

    @Test
    void aClientWhoseZoneHasEmptiedUsesAllTheOthersAtOnePriority() {
        List<Endpoint> drained = fleet.stream()
                .map(endpoint -> endpoint.zone().equals(zone(0)) ? Fleets.weighing(endpoint, 0) : endpoint)
                .toList();

        Assignment assignment = assign(routes(AFFINITY, drained, SPILL, Map.of()), "web", zone(0));

        assertThat(assignment.priorities())
                .singleElement()
                .satisfies(all -> assertThat(all).hasSize(20));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "elsewhere"})
    void aClientOfNoKnownZoneUsesEveryEndpointByWeight(String zone) {
        Assignment assignment = assign(routes(AFFINITY, fleet, SPILL, Map.of()), "web", zone);

        assertThat(assignment).isEqualTo(assign(routes(ClientSettings.DEFAULTS, fleet), "web", zone));
    }

    @Test
    void spillDividesOnlyWhatStaysInTheDatacenter() {
        ClientSettings settings =
                Records.with(AFFINITY, "datacenters", Map.of("east", Map.of("east", 80.0, "west", 20.0)));
        // The other datacenter's zones have the same names, and are no nearer for that.
        Map<String, List<Endpoint>> remote = Map.of("west", fleet(new Random(2), 5, 5));

        Assignment assignment = assign(routes(settings, fleet, SPILL, remote), "web", zone(0));

        assertThat(share(assignment, in(zone(0)))).isCloseTo(0.8 * 0.5, within(1e-6));
        assertThat(share(assignment, target -> target.datacenter().equals("west")))
                .isCloseTo(0.2, within(1e-6));
    }
}
