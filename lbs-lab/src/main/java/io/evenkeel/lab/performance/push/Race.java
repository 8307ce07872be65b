package io.evenkeel.lab.performance.push;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Samples;
import io.evenkeel.lab.performance.push.Entrant.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The contenders run side by side and take turns, so that whatever else the machine does falls on them alike. */
final class Race {
    @Option(
            names = "--contenders",
            split = ",",
            description = "Any of evenkeel, java, go and, for fan-out, floor. Default: the first three.")
    private List<Contender> contenders = List.of(Contender.EVENKEEL, Contender.JAVA, Contender.GO);

    @Option(names = "--trials", description = "Default: ${DEFAULT-VALUE}.")
    private int trials = 5;

    @Option(names = "--warm-up", description = "Of each JVM. Go, which compiles nothing, gets a tenth. Default: 30s.")
    private Duration warmUp = Duration.ofSeconds(30);

    @Option(names = "--per-connection", description = "Streams on each connection. Default: ${DEFAULT-VALUE}.")
    int perConnection = 10;

    /** Returns whether Evenkeel took at most 0.7 of what the Java peer did, and 0.25 of what the Go peer did. */
    boolean run(Entrant.Work work, int pushes) throws IOException {
        Map<Contender, List<Trial>> results = new EnumMap<>(Contender.class);
        try (Lab lab = Experiment.newLab()) {
            Map<Contender, Entrant> entrants = new EnumMap<>(Contender.class);
            for (Contender contender : contenders) {
                entrants.put(contender, new Entrant(lab, contender, work));
            }
            entrants.forEach(
                    (contender, entrant) -> entrant.warmUp(contender == Contender.GO ? warmUp.dividedBy(10) : warmUp));
            for (int i = 0; i < trials; i++) {
                entrants.forEach((contender, entrant) -> results.computeIfAbsent(contender, none -> new ArrayList<>())
                        .add(entrant.trial(pushes)));
            }
        }
        System.out.printf(
                "%n%s, in ms; services: %,d, streams: %,d, connections: %,d, trials: %d, pushes in each: %d%n",
                work.protocol(),
                work.services(),
                work.clients(),
                work.clients() / work.perConnection(),
                trials,
                pushes);
        Experiment.header("server", "p50", "p99", "CPU per push", "clients' CPU");
        results.forEach((contender, all) -> Experiment.row(
                contender,
                Samples.of(all, Trial::p50),
                Samples.of(all, Trial::p99),
                Samples.of(all, Trial::serverCpu),
                Samples.of(all, Trial::clientsCpu)));
        boolean java = within(0.7, Contender.JAVA, results);
        boolean go = within(0.25, Contender.GO, results);
        return java && go;
    }

    private static boolean within(double target, Contender peer, Map<Contender, List<Trial>> results) {
        List<Trial> ours = results.get(Contender.EVENKEEL);
        List<Trial> theirs = results.get(peer);
        if (ours == null || theirs == null) {
            return true;
        }
        double p99 = Samples.of(ours, Trial::p99).median()
                / Samples.of(theirs, Trial::p99).median();
        double cpu = Samples.of(ours, Trial::serverCpu).median()
                / Samples.of(theirs, Trial::serverCpu).median();
        System.out.printf("Evenkeel over %s: p99 %.2f, CPU %.2f; target %.2f%n", peer, p99, cpu, target);
        return p99 <= target && cpu <= target;
    }
}
