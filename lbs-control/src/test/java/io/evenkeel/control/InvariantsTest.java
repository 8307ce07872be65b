package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class InvariantsTest {
    private static final Double[] EXTREMES = {null, 0.0, Double.MIN_VALUE, 1e-200, 1e-9, 1.0, 1e6, Load.MAX_FIGURE};

    @Property(seed = "1", tries = 150)
    void weightsStayPositiveAndBoundedWhateverHappens(
            @ForAll long seed,
            @ForAll @IntRange(min = 1, max = 30) int size,
            @ForAll boolean drains,
            @ForAll boolean affinity) {
        Random random = new Random(seed);
        Rig rig = new Rig(
                Rig.withAffinity(Rig.config(Rig.BY_REPORT, Map.of("pid", 50.0, "capacity", 50.0)), affinity),
                Strategies.builtIn(),
                null);
        IntStream.range(0, size).forEach(i -> rig.report(i, Load.NONE));
        double wildness = random.nextDouble();
        for (int round = 0; round < 60; round++) {
            for (int i = 0; i < size; i++) {
                Double[] f = new Double[6];
                Arrays.setAll(
                        f,
                        n -> random.nextDouble() < wildness
                                ? EXTREMES[random.nextInt(EXTREMES.length)]
                                : Double.valueOf(random.nextDouble()));
                if (random.nextInt(10) > 0) {
                    Load load = new Load(f[0], f[1], f[2], f[3], f[4], f[5]);
                    String zone = List.of("a", "b", "", "b", "c").get(i % 5);
                    boolean draining = drains && random.nextInt(50) == 0;
                    rig.balancer.report(
                            new Report(Rig.SERVICE, Rig.address(i), "", zone, "", load, draining, null), rig.now);
                }
            }
            if (random.nextInt(15) == 0) {
                double pid = random.nextInt(101);
                rig.balancer.configure(
                        Rig.withAffinity(
                                Rig.config(
                                        Rig.BY_REPORT,
                                        Map.of("pid", pid, "capacity", 100 - pid),
                                        List.of(Metric.values()).get(random.nextInt(4))),
                                affinity && random.nextInt(4) > 0),
                        rig.now);
            }
            rig.pass((long) (2 * random.nextDouble() * Rig.INTERVAL));
            RoutingTable table = rig.refresh().table();

            // A weight that is not finite would show as a fault.
            assertThat(rig.last.faults()).isEmpty();
            var spread = rig.balancer.status(rig.now).spread();
            assertThat(spread == null || Double.isFinite(spread.maxOverAvg())).isTrue();
            Double crossing = rig.balancer.status(rig.now).crossZoneShare();
            assertThat(crossing == null ? 0 : crossing).isBetween(0.0, 1.0);
            if (table != null && rig.weights().stream().anyMatch(weight -> weight > 0)) {
                assertThat(table.spill().values())
                        .allSatisfy(row -> assertThat(row.values().stream()
                                        .mapToDouble(part -> part)
                                        .sum())
                                .isCloseTo(1, within(1e-4)));
                assertThat(rig.weights().stream()
                                .filter(w -> w > 0)
                                .mapToInt(w -> w)
                                .average()
                                .orElse(0))
                        .isCloseTo(10_000, within(2.0));
                // When others leave the mean moves, and a weight can stand beyond its bound until it is next measured.
                assertThat(table.endpoints().stream().flatMap(row -> row.proposals().values().stream()))
                        .allMatch(weight -> drains ? weight > 0 : weight >= 100 && weight <= 160_000);
            }
        }
    }

    @Property(seed = "2", tries = 40)
    void theOrderOfEndpointsDoesNotMatter(@ForAll long seed, @ForAll @IntRange(min = 2, max = 12) int size) {
        List<Integer> order = new ArrayList<>(IntStream.range(0, size).boxed().toList());
        List<Integer> plain = weights(seed, order, 1);
        Collections.shuffle(order, new Random(seed));

        assertAlike(weights(seed, order, 1), plain);
    }

    @Property(seed = "3", tries = 40)
    void theUnitOfRequestsInFlightDoesNotMatterWhileTheyAreShort(
            @ForAll long seed, @ForAll @IntRange(min = -6, max = 2) int power) {
        List<Integer> order = IntStream.range(0, 7).boxed().toList();

        assertAlike(weights(seed, order, Math.pow(10, power)), weights(seed, order, 1));
    }

    /** Balances one seeded fleet, whose machines take the addresses in this order. Returns the weights by machine. */
    private static List<Integer> weights(long seed, List<Integer> order, double unit) {
        Random random = new Random(seed);
        double[] capacities = random.doubles(order.size(), 1, 3).toArray();
        Rig rig = new Rig();
        for (int round = 0; round < 40; round++) {
            double[] noise = random.doubles(order.size(), 0.95, 1.05).toArray();
            rig.play(1, order.size(), i -> {
                int machine = order.indexOf(i);
                double busy = 0.5 * rig.share(i) / capacities[machine] * noise[machine];
                return new Load(null, null, null, unit * busy, 100 * rig.share(i), 0.0);
            });
        }
        return order.stream().map(rig::weight).toList();
    }

    private static void assertAlike(List<Integer> actual, List<Integer> expected) {
        assertThat(actual).zipSatisfy(expected, (a, b) -> assertThat(a).isCloseTo(b, within(1)));
    }
}
