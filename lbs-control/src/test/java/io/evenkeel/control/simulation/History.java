package io.evenkeel.control.simulation;

import io.evenkeel.api.Metric;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Strategies;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** A scenario played under {@code pid}, and the questions that tests ask of it. Ranges leave out their end. */
record History(List<Frame> frames) {
    static final int ROUNDS = 150;
    static final Set<Metric> USUAL = ServiceConfig.defaults("any").metrics();

    static History of(Scenario scenario, long seed) {
        return of(new Simulation(scenario, Strategies.builtIn(), Map.of("pid", 100.0), seed));
    }

    static History of(Simulation simulation) {
        return new History(Stream.generate(simulation::step).limit(ROUNDS).toList());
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
