package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static io.evenkeel.control.Rig.listed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Round.Outcome;
import io.evenkeel.control.membership.ReportResult;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MembershipTest {
    @Test
    void aFleetThatIsAllNewStartsLevelThoughItRegistersOneByOne() {
        Rig rig = new Rig();
        for (int i = 0; i < 4; i++) {
            rig.report(i, Load.NONE);
            rig.pass(Rig.INTERVAL / 3);
        }

        assertThat(rig.weights()).hasSize(4).containsOnly(10_000);
        assertThat(rig.row(3).state()).isEqualTo(State.ACTIVE);
    }

    @Test
    void aNewcomerIsPublishedAtOnceAndRampsUpOverSlowStart() {
        Rig rig = new Rig();
        rig.play(5, 9, i -> Load.NONE);
        rig.now += Rig.INTERVAL / 10;
        rig.report(9, Load.NONE);

        assertThat(rig.balancer.untilDue(rig.now)).isZero();
        assertThat(rig.refresh().outcome()).isEqualTo(Outcome.REFRESHED);
        assertThat(rig.row(9).state()).isEqualTo(State.WARMING);
        assertThat(rig.weight(9)).isCloseTo(rig.weight(0) / 10, within(1));
        rig.play(6, 10, i -> Load.NONE);
        assertThat(rig.share(9)).isBetween(0.5, 0.65);
        rig.play(7, 10, i -> Load.NONE);
        assertThat(rig.weights()).containsOnly(10_000);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.002, 0.12})
    void twoEndpointsJoiningAQuietFleetReachAFairShare(double cpuPerRequest) {
        Rig rig = new Rig();
        Random random = new Random(1);
        IntFunction<Load> load = i -> {
            // 100 requests a second over all of them, so a newcomer often sees none.
            double chance = rig.share(i) / 132;
            double requests = random.doubles(500).filter(draw -> draw < chance).count();
            return new Load(0.02 + requests * cpuPerRequest, null, null, requests * 0.01, requests / 5, 0.0);
        };
        rig.play(20, 130, load);
        rig.play(60, 132, load);

        assertThat(rig.share(130)).isCloseTo(1, within(0.25));
        assertThat(rig.share(131)).isCloseTo(1, within(0.25));
    }

    @Test
    void aListThatIsNotKnownYetIsNotAnEmptyOne() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        assertThat(rig.report(0, cpu(0.5))).isEqualTo(ReportResult.NOT_LISTED);
        rig.pass(3 * Rig.INTERVAL);
        assertThat(rig.last.table()).isNull();

        rig.balancer.list(List.of(), rig.now);
        assertThat(rig.refresh().table().endpoints()).isEmpty();
    }

    @Test
    void listedEndpointsThatNeverReportAreBalancedEvenlyWithSlowStartAndNeverExpire() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 2), rig.now);
        rig.refresh();
        assertThat(rig.weights()).containsExactly(10_000, 10_000);

        rig.balancer.list(listed(1, 2, 3), rig.now);
        rig.refresh();
        assertThat(rig.weight(2)).as("the other two carry 17% more at most").isBetween(6550, 6650);
        rig.pass(100 * Rig.INTERVAL);
        assertThat(rig.weights()).containsExactly(10_000, 10_000, 10_000);
    }

    @Test
    void theEndpointsOfARetiredListExpireUnlessTheyHaveReported() {
        assertThat(longAfterRetiring(false)).isEmpty();
        assertThat(longAfterRetiring(true)).as("the reporting path may be down").hasSize(2);
    }

    private static List<Integer> longAfterRetiring(boolean reported) {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 1), rig.now);
        rig.play(1, 2, i -> reported ? cpu(0.5) : null);
        rig.balancer.configure(Rig.config(Rig.BY_REPORT, Rig.PID), rig.now);
        rig.balancer.endList(rig.now + ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos());
        rig.pass(ServiceConfig.DEFAULT_EXPIRE_AFTER.toNanos() - 1);
        assertThat(rig.weights()).hasSize(2);
        rig.pass(3 * Rig.INTERVAL);
        return rig.weights();
    }

    @Test
    void aListingOverrulesWhatAnEndpointSaysOfItself() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(List.of(new DiscoveredEndpoint(address(0), "", "a", Map.of("shard", "3"), 1)), rig.now);
        rig.balancer.report(new Report(Rig.SERVICE, address(0), "web-1", "b", "", Load.NONE, false, null), rig.now);
        rig.refresh();

        assertThat(rig.row(0))
                .extracting(Endpoint::hostname, Endpoint::zone, Endpoint::labels)
                .containsExactly("web-1", "a", Map.of("shard", "3"));
    }

    @Test
    void aDrainingEndpointLeavesAtOnceAndComesBackThroughSlowStart() {
        Rig rig = new Rig();
        rig.play(1, 7, i -> Load.NONE);
        rig.report(0, Load.NONE, true, null);
        rig.refresh();
        assertThat(rig.weights()).startsWith(0).containsOnly(0, 10_000);

        rig.report(0, Load.NONE);
        rig.refresh();
        assertThat(rig.weight(0)).isCloseTo(rig.weight(1) / 10, within(1));
    }

    @Test
    void goodbyesNeverEmptyAListedService() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 1), rig.now);
        rig.play(3, 2, i -> cpu(0.5));
        rig.report(0, Load.NONE, true, null);
        rig.refresh();
        rig.report(1, Load.NONE, true, null);
        rig.pass(30 * Rig.INTERVAL);

        assertThat(rig.weights()).containsExactly(0, 10_000);
    }

    @Test
    void afterEveryoneHasSaidGoodbyeNobodyIsInRotationAndThenAllExpire() {
        Rig rig = new Rig();
        rig.play(3, 2, i -> cpu(0.5));
        rig.report(0, Load.NONE, true, null);
        rig.refresh();
        rig.report(1, Load.NONE, true, null);
        rig.refresh();
        assertThat(rig.weights()).containsExactly(0, 0);

        rig.pass(14 * Rig.INTERVAL);
        assertThat(rig.weights()).isEmpty();
    }

    @Test
    void anOperatorsDrainOutlastsReportsAndCanEmptyAService() {
        Rig rig = new Rig();
        rig.balancer.drain(Set.of(address(0), address(1)));
        rig.play(3, 2, i -> cpu(0.5));
        assertThat(rig.weights()).containsExactly(0, 0);

        rig.balancer.drain(Set.of(address(0)));
        rig.refresh();
        assertThat(rig.weights()).containsExactly(0, 10_000);
    }

    @Test
    void aFullServiceRefusesNewcomersAndStillHearsItsOwn() {
        Rig rig = new Rig();
        IntStream.range(0, Limits.ENDPOINTS_PER_SERVICE).forEach(i -> rig.report(i, Load.NONE));

        assertThat(rig.report(Limits.ENDPOINTS_PER_SERVICE, Load.NONE)).isEqualTo(ReportResult.TOO_MANY_ENDPOINTS);
        assertThat(rig.report(0, cpu(0.5))).isEqualTo(ReportResult.ACCEPTED);
    }

    @Test
    void reportedLabelsStandUntilOthersComeOrTheProcessChangesAndAListWins() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(List.of(new DiscoveredEndpoint(Rig.address(0), "", "", Map.of("tier", "hot"), 1)), rig.now);
        BiConsumer<String, Map<String, String>> report = (instance, labels) -> {
            rig.balancer.report(
                    new Report(Rig.SERVICE, Rig.address(0), "", "", instance, labels, Load.NONE, false, null), rig.now);
            rig.refresh();
        };

        report.accept("first", Map.of("version", "v2", "tier", "cold"));
        report.accept("first", Map.of());
        assertThat(rig.row(0).labels()).isEqualTo(Map.of("version", "v2", "tier", "hot"));

        report.accept("second", Map.of());
        assertThat(rig.row(0).labels()).isEqualTo(Map.of("tier", "hot"));
    }
}
