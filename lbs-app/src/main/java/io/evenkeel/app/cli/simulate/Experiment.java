package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.control.simulation.Autoscaling;
import io.evenkeel.control.simulation.Bill;
import io.evenkeel.control.simulation.Datacenters;
import io.evenkeel.control.simulation.Result;
import io.evenkeel.control.simulation.Scenario;
import io.evenkeel.control.simulation.Simulation;
import io.evenkeel.control.simulation.TargetSearch;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.transport.process.Failure;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** What a fleet file asks to have played. */
sealed interface Experiment {
    Map<String, Double> ROUND_ROBIN = Map.of("round_robin", 100.0);

    /** Unless the command says otherwise; likewise {@link #rounds}. */
    List<String> strategies();

    int rounds();

    Findings play(Options options);

    /**
     * What the command chose.
     *
     * @param blends by name, in the order in which they are shown
     */
    record Options(String fleet, Strategies installed, Map<String, Map<String, Double>> blends, int rounds, long seed) {
        /** Makes a row for each blend, side by side. */
        private <T> List<T> rows(BiFunction<String, Map<String, Double>, T> row) {
            return List.copyOf(blends.entrySet()).parallelStream()
                    .map(blend -> row.apply(blend.getKey(), blend.getValue()))
                    .toList();
        }
    }

    /** How level does each strategy keep a fleet? */
    record Levelling(Scenario scenario) implements Experiment {
        @Override
        public List<String> strategies() {
            return List.of("pid", "capacity", "round_robin");
        }

        @Override
        public int rounds() {
            return 150;
        }

        @Override
        public Findings play(Options options) {
            Function<Map<String, Double>, Result> play = blend ->
                    Result.of(new Simulation(scenario, options.installed(), blend, options.seed()), options.rounds());
            Result baseline = play.apply(ROUND_ROBIN);
            return new Comparison(
                    options.fleet(),
                    scenario.servers().count(),
                    options.rounds(),
                    options.seed(),
                    options.rows((name, blend) -> Comparison.Row.of(
                            name, blend.equals(ROUND_ROBIN) ? baseline : play.apply(blend), baseline)));
        }
    }

    /** How many machine-hours does each need, for the same peak on the busiest machine? */
    record Autoscaled(Scenario scenario, Autoscaling settings) implements Experiment {
        private static final int HOUR = 720;

        @Override
        public List<String> strategies() {
            return List.of("pid", "round_robin");
        }

        @Override
        public int rounds() {
            return Math.max(HOUR, scenario.clients().curve().size() - 1);
        }

        /** Targets are whole percents. The others are held to the peak that round robin really has, so rounding favours it. */
        @Override
        public Findings play(Options options) {
            TargetSearch search =
                    new TargetSearch(scenario, settings, options.installed(), options.seed(), options.rounds());
            Bill baseline = search.highest(ROUND_ROBIN, settings.peak())
                    .orElseThrow(() -> tooFew(options, "round_robin", settings.peak()));
            List<Saving.Row> rows = options.rows((name, blend) -> Saving.Row.of(
                    name,
                    blend.equals(ROUND_ROBIN)
                            ? baseline
                            : search.highest(blend, baseline.peak())
                                    .orElseThrow(() -> tooFew(options, name, baseline.peak())),
                    baseline));
            return new Saving(options.fleet(), options.rounds(), options.seed(), settings.peak(), settings.max(), rows);
        }

        private Failure tooFew(Options options, String strategy, double peak) {
            return new Failure(options.fleet() + ": under " + strategy + ", no target keeps every machine within "
                    + Findings.percent(peak) + ", even with all " + settings.max()
                    + "; raise autoscale.max or autoscale.peak, or lower clients.utilization");
        }
    }

    /** How much of its traffic leaves for other datacenters, and how full does each get? The fleet itself is the first site. */
    record Overflowing(List<Datacenters.Site> sites) implements Experiment {
        @Override
        public List<String> strategies() {
            return List.of("pid");
        }

        @Override
        public int rounds() {
            return 150;
        }

        @Override
        public Findings play(Options options) {
            if (options.blends().size() > 1) {
                throw new InvalidValueException(
                        "--strategy", options.blends().size() + " strategies", "one, for a fleet with overflow");
            }
            Datacenters model = new Datacenters(
                    sites,
                    Datacenters.Link.PROMPT,
                    options.installed(),
                    options.blends().values().iterator().next(),
                    options.seed());
            return OverflowCourse.of(
                    options,
                    sites,
                    Stream.generate(model::step).limit(options.rounds()).toList());
        }
    }
}
