package io.evenkeel.app.cli.simulate;

import static io.evenkeel.app.cli.simulate.Findings.percent;
import static io.evenkeel.app.cli.simulate.Findings.rounded;

import com.google.common.collect.Lists;
import io.evenkeel.control.simulation.Bill;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * What an autoscaled fleet costs under each strategy.
 *
 * @param peak the load that no machine was to pass
 * @param maxMachines the most that the autoscaler might ask for
 */
record Saving(String fleet, int rounds, long seed, double peak, int maxMachines, List<Row> strategies)
        implements Findings {
    private static final int SHOWN_MINUTES = 12;

    private static final String LEGEND = """
            Target is the highest mean CPU that the autoscaler can aim for. Peak is the most load that any machine
            had over a minute: round_robin's stays within %s, and the others' within round_robin's. Worst round
            is the same over 5 s. Machine-hours include start-up and draining. Saved is against round_robin.""";

    record Row(
            String strategy,
            double target,
            double peak,
            double worstRound,
            int fewestMachines,
            int mostMachines,
            double machineHours,
            double saved,
            List<Integer> machinesByMinute,
            List<Double> busiestByMinute) {

        static Row of(String strategy, Bill bill, Bill baseline) {
            return new Row(
                    strategy,
                    bill.target() / 100.0,
                    rounded(bill.peak()),
                    rounded(bill.worstRound()),
                    Collections.min(bill.machines()),
                    Collections.max(bill.machines()),
                    rounded(bill.machineHours()),
                    rounded(bill.saving(baseline)),
                    bill.machines(),
                    rounded(bill.busiest()));
        }

        private List<String> cells() {
            return List.of(
                    strategy,
                    Math.round(100 * target) + "%",
                    percent(peak),
                    percent(worstRound),
                    fewestMachines + "-" + mostMachines,
                    String.format(Locale.ROOT, "%.1f", machineHours),
                    percent(saved));
        }

        private String at(int minute) {
            return machinesByMinute.get(minute) + " (" + Math.round(100 * busiestByMinute.get(minute)) + "%)";
        }
    }

    @Override
    public Page page() {
        int minutes = strategies.get(0).machinesByMinute().size();
        boolean capped = strategies.stream().anyMatch(row -> row.mostMachines() == maxMachines);
        return new Page(
                fleet + ": autoscaled for " + clock(minutes) + " hours, seed " + seed,
                "machines (the busiest one's load)",
                new Table(
                        Findings.line("time", strategies, Row::strategy),
                        IntStream.rangeClosed(0, SHOWN_MINUTES)
                                .map(step -> Math.min(minutes - 1, step * minutes / SHOWN_MINUTES))
                                .distinct()
                                .mapToObj(minute -> Findings.line(clock(minute), strategies, row -> row.at(minute)))
                                .toList()),
                new Table(
                        List.of("strategy", "target", "peak", "worst round", "machines", "machine-hours", "saved"),
                        Lists.transform(strategies, Row::cells)),
                LEGEND.formatted(percent(peak))
                        + (capped ? "\nThe fleet reached autoscale.max, which limits what it costs." : ""),
                List.of(
                        new Chart(
                                "machines",
                                "minute",
                                Lists.transform(strategies, Row::machinesByMinute),
                                0,
                                10,
                                OptionalDouble.empty()),
                        new Chart(
                                "the busiest machine's load",
                                "minute",
                                Lists.transform(strategies, Row::busiestByMinute),
                                0,
                                1,
                                OptionalDouble.of(peak))));
    }

    private static String clock(int minutes) {
        return String.format(Locale.ROOT, "%d:%02d", minutes / 60, minutes % 60);
    }
}
