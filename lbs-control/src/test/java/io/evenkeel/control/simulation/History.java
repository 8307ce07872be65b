package io.evenkeel.control.simulation;

import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Suspicion;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/** A scenario played under {@code pid}, and the questions that tests ask of it. Ranges leave out their end. */
record History(List<Frame> frames, List<Map<Integer, Suspicion>> suspects) {
    static final int ROUNDS = 150;
    static final Set<Metric> USUAL = ServiceConfig.defaults("any").metrics();

    static final Map<String, Double> PID = Map.of("pid", 100.0);

    /** An endpoint's requests over an equal share. */
    static ToDoubleFunction<Frame> traffic(int endpoint) {
        return frame -> frame.servers().containsKey(endpoint)
                ? frame.servers().get(endpoint).traffic()
                : 0;
    }

    /** An endpoint's CPU over the mean. */
    static ToDoubleFunction<Frame> load(int endpoint) {
        return frame -> frame.servers().get(endpoint).load();
    }

    static double busiest(Frame frame) {
        return frame.servers().values().stream()
                .mapToDouble(Frame.Server::cpu)
                .max()
                .orElse(0);
    }

    static History of(Scenario scenario, long seed) {
        return of(new Simulation(scenario, Strategies.builtIn(), PID, seed));
    }

    static History of(Simulation simulation) {
        History history = new History(new ArrayList<>(), new ArrayList<>());
        for (int round = 0; round < ROUNDS; round++) {
            history.frames.add(simulation.step());
            Map<Integer, Suspicion> named = new HashMap<>();
            simulation
                    .balancer()
                    .summary(simulation.now())
                    .suspects()
                    .forEach((address, why) ->
                            named.put(Integer.parseInt(address.ip().substring("10.0.0.".length())), why));
            history.suspects.add(named);
        }
        return history;
    }

    DoubleSummaryStatistics over(int from, int to, ToDoubleFunction<Frame> figure) {
        return frames.subList(from, to).stream().mapToDouble(figure).summaryStatistics();
    }

    double worstFrom(int round) {
        return over(round, ROUNDS, Frame::maxOverAvg).getMax();
    }

    double settled() {
        return over(100, ROUNDS, Frame::maxOverAvg).getAverage();
    }

    double publishing() {
        return over(100, ROUNDS, frame -> frame.published() ? 1 : 0).getAverage();
    }
}
