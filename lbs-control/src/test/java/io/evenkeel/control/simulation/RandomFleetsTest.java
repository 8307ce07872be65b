package io.evenkeel.control.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RandomFleetsTest {
    @Property(seed = "1", tries = 150)
    void anyOrdinaryFleetSettlesNearItsNoiseFloorAndThenPublishesRarely(@ForAll long seed) {
        Scenario scenario = fleet(new SplittableRandom(seed));
        // A light fleet must first be seen to follow its weights, which takes long if it is tiny or noisy.
        Assume.that(scenario.clients().utilization() > 0.3
                || (scenario.servers().count() >= 8 && scenario.reports().noise() < 0.05));
        History history = History.of(scenario, seed);
        double noise = scenario.reports().noise() * Math.sqrt(scenario.reports().every());
        // Against uneven background work, the right weights swing with demand, and the law follows late.
        double chase = scenario.clients().swing()
                * scenario.servers().costs().background()
                / scenario.clients().utilization();

        assertThat(history.settled()).as("%s", scenario).isLessThan(1.01 + 0.5 * noise + chase / 2);
        assertThat(history.worstFrom(100)).as("%s", scenario).isLessThan(1.025 + noise + chase);
        assertThat(history.publishing()).as("%s", scenario).isLessThanOrEqualTo(0.2);
    }

    static Scenario fleet(SplittableRandom random) {
        int count = (int) Math.exp(random.nextDouble(Math.log(2), Math.log(120)));
        double spread = random.nextDouble(1.05, 4);
        List<Double> hardware =
                random.doubles(random.nextInt(2, 6), 1, spread).boxed().toList();
        int subset = count >= 20 && random.nextBoolean() ? random.nextInt(10, 20) : 0;
        List<Event> events = random.nextBoolean()
                ? List.of(new Event(random.nextInt(40), Kind.CAPACITY, 0, 1 + count / 20, random.nextDouble(0.6, 1.5)))
                : List.of();
        return Models.scenario(
                Models.servers(count, hardware, 1 << random.nextInt(7), random.nextBoolean(), random.nextDouble(0.1)),
                Models.clients(
                        4 * count, subset, random.nextDouble(0.15, 0.65), random.nextDouble(0.15), random.nextInt(5)),
                Models.reports(random.nextDouble(0.005, 0.1), random.nextInt(4) == 0 ? 2 : 1, random.nextInt(3)),
                History.USUAL,
                events);
    }
}
