package io.evenkeel.app.cli.simulate;

import static io.evenkeel.app.cli.simulate.Findings.percent;
import static io.evenkeel.app.cli.simulate.Findings.rounded;

import com.google.common.collect.Lists;
import io.evenkeel.control.overflow.Overflow;
import io.evenkeel.control.simulation.Datacenters;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How a fleet's overflow went, round by round.
 *
 * @param demand at home, over its capacity
 * @param datacenters home first
 */
record OverflowCourse(String fleet, int rounds, long seed, double above, List<Double> demand, List<Row> datacenters)
        implements Findings {
    private static final int SHOWN_ROUNDS = 15;
    private static final String LEGEND = """
            Demand is the traffic of home's clients, over home's capacity. Load is a datacenter's mean; beyond 100%%,
            requests queue or fail. Share is the part of that traffic which it serves. The mark is %s.""";

    record Row(String datacenter, List<Double> loadByRound, List<Double> shareByRound) {
        private List<String> cells(double mark) {
            return List.of(
                    datacenter,
                    percent(Collections.max(loadByRound)),
                    Long.toString(loadByRound.stream()
                            .filter(load -> load > mark + Overflow.NEAR)
                            .count()),
                    percent(Collections.min(shareByRound)),
                    percent(Collections.max(shareByRound)));
        }

        private String at(int round) {
            return percent(loadByRound.get(round)) + " (" + Math.round(100 * shareByRound.get(round)) + "%)";
        }
    }

    static OverflowCourse of(
            Experiment.Options options, List<Datacenters.Site> sites, List<List<Datacenters.State>> played) {
        List<Datacenters.State> home = Lists.transform(played, round -> round.get(0));
        List<Row> rows = IntStream.range(0, sites.size())
                .mapToObj(i -> new Row(
                        sites.get(i).name(),
                        rounded(Lists.transform(played, round -> round.get(i).load())),
                        rounded(Lists.transform(
                                home,
                                state -> i == 0
                                        ? 1 - state.leaving()
                                        : state.shares()
                                                .getOrDefault(sites.get(i).name(), 0.0)))))
                .toList();
        return new OverflowCourse(
                options.fleet(),
                options.rounds(),
                options.seed(),
                sites.get(0).overflow().orElseThrow().above(),
                rounded(Lists.transform(home, Datacenters.State::demand)),
                rows);
    }

    @Override
    public Page page() {
        List<String> headings = new ArrayList<>(List.of("round", "demand"));
        datacenters.forEach(row -> headings.add(row.datacenter()));
        List<List<String>> course = IntStream.rangeClosed(0, SHOWN_ROUNDS)
                .map(step -> Math.min(rounds - 1, step * rounds / SHOWN_ROUNDS))
                .distinct()
                .mapToObj(round -> Stream.concat(
                                Stream.of(Integer.toString(round), percent(demand.get(round))),
                                datacenters.stream().map(row -> row.at(round)))
                        .toList())
                .toList();
        return new Page(
                fleet + ": " + datacenters.size() + " datacenters, " + rounds + " rounds, seed " + seed,
                "load (share)",
                new Table(headings, course),
                new Table(
                        List.of("datacenter", "peak load", "rounds over the mark", "least share", "most share"),
                        Lists.transform(datacenters, row -> row.cells(above))),
                LEGEND.formatted(percent(above)),
                List.of(
                        new Chart(
                                "load",
                                "round",
                                Lists.transform(datacenters, Row::loadByRound),
                                0,
                                1,
                                OptionalDouble.of(above)),
                        new Chart(
                                "share of home's traffic",
                                "round",
                                Lists.transform(datacenters, Row::shareByRound),
                                0,
                                1,
                                OptionalDouble.empty())));
    }
}
