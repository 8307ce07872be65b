package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.listed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.protobuf.ByteString;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.checkpoint.BalancerState;
import io.evenkeel.control.strategy.Strategies;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CheckpointTest {
    private static final double[] CAPACITIES = {1, 1.3, 1.6, 1, 1.3, 1.6, 1, 1.3};

    /** A service in which everything happens sooner or later. */
    private static Rig story(long seed, int rounds) {
        Random random = new Random(seed);
        ServiceConfig.Discovery discovery = random.nextBoolean() ? Rig.LISTED : Rig.BY_REPORT;
        Rig rig = new Rig(
                Rig.withAffinity(Rig.config(discovery, Map.of("pid", 70.0, "capacity", 30.0)), random.nextBoolean()),
                Strategies.builtIn(),
                null);
        rig.balancer.list(
                IntStream.range(0, 8)
                        .mapToObj(i -> new DiscoveredEndpoint(
                                address(i), "", "", Map.of("shard", "" + i / 4), 1, "node-" + i, "pod"))
                        .toList(),
                rig.now);
        rig.balancer.shards(Set.of(Map.of("shard", "1")));
        for (int round = 0; round < rounds; round++) {
            rig.pass(Rig.INTERVAL);
            if (random.nextInt(20) == 0) {
                rig.balancer.drain(Set.of(address(random.nextInt(16))));
            }
            double demand = round < 25 ? 0.7 : 0.35;
            for (int i = round % 30 > 24 ? 1 : 0; i < 8; i++) {
                double cpu = demand
                        * rig.share(i)
                        / CAPACITIES[i]
                        * random.nextDouble(0.95, 1.05)
                        * (i == 2 && round > 30 ? 0.3 : 1);
                Load load = i == 2
                        ? Rig.cpu(cpu)
                        : new Load(cpu, null, null, 20 * cpu, 300 * rig.share(i), i == 3 ? 30.0 : 0);
                rig.balancer.report(
                        new Report(
                                Rig.SERVICE,
                                address(i),
                                "höst-" + i,
                                "zone-" + i % 2,
                                "run-" + (round + 5 * i) / 60,
                                load,
                                false,
                                Instant.ofEpochSecond(round)),
                        rig.now);
            }
        }
        return rig;
    }

    private static Optional<Balancer> resume(Rig rig, ServiceConfig config, ByteString checkpoint, long now) {
        return Balancer.resume(config, Strategies.builtIn(), rig.last.table(), checkpoint, now);
    }

    /** Catches a field that was added and not carried. Those that are left out here come back within a few rounds. */
    @Property(seed = "1", tries = 25)
    void nothingThatIsSlowToLearnIsLeftBehind(@ForAll long seed, @ForAll @IntRange(min = 2, max = 80) int rounds) {
        Rig rig = story(seed, rounds);
        rig.refresh();

        Balancer successor = resume(rig, rig.config, rig.balancer.checkpoint(rig.now), rig.now)
                .orElseThrow();

        assertThat(successor)
                .usingRecursiveComparison()
                .withEqualsForType((a, b) -> a.equals(b) || Math.abs(a - b) < 1e-12, Double.class)
                .ignoringFields(
                        "publisher",
                        "blend.strategies",
                        "signals.latest",
                        "signals.baselines",
                        "noise.previous",
                        "membership.timer",
                        "membership.members",
                        "warmth",
                        "roundAt")
                .ignoringFieldsMatchingRegexes(
                        "zones\\.bySide\\.[^.]*\\.(zones|capacity|planned|shown|applied|renamed).*",
                        ".*\\.evidence\\.(reading|varies|repeats|slow.*)",
                        ".*\\.(awaited|controller|probe|holding)",
                        ".*\\.(trailing|signal|warmth|change|leastShare|mostShare|mostShareReason|bound)")
                .isEqualTo(rig.balancer);
    }

    @Property(seed = "2", tries = 25)
    void aSuccessorOnAnyClockUsesTheWaitingReportsAsTheOriginalDoes(@ForAll long seed, @ForAll long skew) {
        Rig rig = story(seed, 20);
        Balancer successor = resume(rig, rig.config, rig.balancer.checkpoint(rig.now), rig.now + skew)
                .orElseThrow();
        assertThat(successor.status(rig.now + skew).loads())
                .isEqualTo(rig.balancer.status(rig.now).loads());
        assertThat(successor.status(rig.now + skew).ages())
                .isEqualTo(rig.balancer.status(rig.now).ages());

        rig.now += 2 * Rig.INTERVAL;
        Round theirs = successor.round(rig.now + skew);

        assertThat(theirs.outcome()).isEqualTo(rig.refresh().outcome()).isEqualTo(Round.Outcome.STEPPED);
        assertThat(theirs.table().endpoints())
                .zipSatisfy(
                        rig.last.table().endpoints(),
                        (a, b) -> assertThat(a.weight()).isCloseTo(b.weight(), within(1000)));
    }

    @Test
    void aSuspectStaysOne() {
        Rig rig = new Rig();
        rig.balance(30, 1, 1, 1, 1);
        rig.balance(5, 3, 1, 1, 1);

        assertThat(resume(rig, rig.config, rig.balancer.checkpoint(rig.now), 0)
                        .orElseThrow()
                        .summary(0)
                        .suspects())
                .containsOnlyKeys(address(0));
    }

    @Test
    void aReleasedFormatALaterOneAndAnotherServicesStateAreRefused() throws Exception {
        Rig rig = new Rig();
        rig.balance(10, 1, 2);
        ByteString good = rig.balancer.checkpoint(rig.now);
        ByteString later =
                BalancerState.parseFrom(good).toBuilder().setFormat(3).build().toByteString();

        assertThat(resume(rig, rig.config, good, 0)).isPresent();
        assertThat(resume(rig, rig.config, ByteString.fromHex("0000000500000008"), 0))
                .isEmpty();
        assertThat(resume(rig, rig.config, ByteString.EMPTY, 0)).isEmpty();
        assertThat(resume(rig, rig.config, later, 0)).isEmpty();
        assertThat(resume(rig, ServiceConfig.defaults("other"), good, 0)).isEmpty();
    }

    @Test
    void resumingWritesNothingUnlessTheStoredTableIsBehind() {
        Rig rig = new Rig();
        rig.balance(30, 1, 2, 3);
        RoutingTable stored = rig.last.table();
        assertThat(resume(rig, rig.config, rig.balancer.checkpoint(rig.now), 0)
                        .orElseThrow()
                        .round(0)
                        .table())
                .isSameAs(stored);

        rig.balancer.drain(Set.of(address(2)));
        Balancer successor =
                resume(rig, rig.config, rig.balancer.checkpoint(rig.now), 0).orElseThrow();

        assertThat(successor.round(0).table().endpoints().get(2).weight()).isZero();
    }

    @Test
    void theSuccessorsOwnSettingsListingsAndDrainsStand() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 1, 1, 1), rig.now);
        rig.balance(60, 1, 3, 1, 1);
        ServiceConfig edited = Rig.config(Rig.LISTED, Map.of("pid", 100.0, "round_robin", 0.0));

        Balancer successor =
                resume(rig, edited, rig.balancer.checkpoint(rig.now), 0).orElseThrow();
        successor.list(listed(1, 1, 1), 0);
        successor.drain(Set.of(address(2)));

        List<Endpoint> rows = successor.round(0).table().endpoints();
        assertThat(rows).extracting(Endpoint::weight).hasSize(3).endsWith(0);
        assertThat(rows.get(0).proposals()).containsKey("round_robin");
        assertThat(rows.get(0).proposals().get("pid")).isCloseTo(5000, withinPercentage(1));
    }
}
