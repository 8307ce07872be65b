package io.evenkeel.lab.realservers;

import static io.evenkeel.lab.performance.Experiment.header;
import static io.evenkeel.lab.performance.Experiment.row;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Prints a run as Markdown. */
final class Report {
    private Report() {}

    static void printFigures(List<Phase> phases, Settings settings) {
        header(
                "phase",
                "balancer",
                "max/avg CPU",
                "busiest CPU",
                "server",
                "share before",
                "first",
                "greatest",
                "last",
                "failed requests");
        for (int i = 0; i < phases.size(); i++) {
            Phase before = phases.get(Math.max(0, i - 1));
            printRow(phases.get(i), before, "Evenkeel", Phase::evenkeel);
            printRow(phases.get(i), before, "round robin", Phase::roundRobin);
        }
        double round = settings.interval().toMillis() / 1000.0;
        System.out.printf(
                Locale.ROOT,
                """

                Each fleet gets %d requests a second. Max/avg is over a phase's last %.0f s, and the share before over the
                previous phase's. The other shares are over %.0f s, as is the busiest CPU, which is the phase's highest, in
                percent of a core. Both CPU figures leave out a sick server. A request that hangs fails after %d s, and
                counts in the phase in which it does.

                """,
                settings.rate(),
                Series.SETTLED_ROUNDS * round,
                settings.window() * round,
                Load.TIMEOUT.toSeconds());
    }

    static void printChecks(List<Check> checks) {
        header("phase", "check", "Evenkeel", "at most", "result");
        for (Check check : checks) {
            row(
                    check.phase(),
                    check.figure().title,
                    ratio(check.value()),
                    check.limit(),
                    check.met() ? "met" : "**missed**");
        }
    }

    private static void printRow(Phase phase, Phase before, String balancer, Function<Phase, Series> side) {
        Series series = side.apply(phase);
        Machine subject = phase.subject();
        row(
                phase.name(),
                balancer,
                ratio(series.settledMaxOverAvg(phase.sick())),
                percent(series.peakCores(phase.sick())),
                subject == null ? "" : subject,
                subject == null ? "" : percent(side.apply(before).settled().share(subject)),
                subject == null ? "" : percent(series.firstShare(subject)),
                subject == null ? "" : percent(series.greatestShare(subject)),
                subject == null ? "" : percent(series.lastShare(subject)),
                series.failed());
    }

    private static String ratio(double value) {
        return String.format(Locale.ROOT, "%.3f", value);
    }

    private static String percent(double fraction) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * fraction);
    }
}
