package io.evenkeel.lab.faults;

import static io.evenkeel.lab.faults.Datacenter.AGGREGATOR;
import static io.evenkeel.lab.faults.Datacenter.PROXIES;
import static io.evenkeel.lab.faults.Fault.CLIENTS;
import static io.evenkeel.lab.faults.Fault.FOLLOWER;
import static io.evenkeel.lab.faults.Fault.Kind.COMPACT_PAST;
import static io.evenkeel.lab.faults.Fault.Kind.CUT;
import static io.evenkeel.lab.faults.Fault.Kind.CUT_REPORTS_TO;
import static io.evenkeel.lab.faults.Fault.Kind.KILL;
import static io.evenkeel.lab.faults.Fault.Kind.PAUSE;
import static io.evenkeel.lab.faults.Fault.Kind.REVOKE;
import static io.evenkeel.lab.faults.Fault.Kind.SEVER;
import static io.evenkeel.lab.faults.Fault.Kind.TERMINATE;
import static io.evenkeel.lab.faults.Fault.LEADER;
import static io.evenkeel.lab.faults.Fault.MAJORITY;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

/** Draws episodes. One seed gives the same ones on every machine. */
final class Schedule {
    private static final int MAX_OVERLAP = 3;

    private final Random random;
    private final List<String> workers;

    Schedule(long seed, List<String> workers) {
        this.random = new Random(seed);
        this.workers = workers;
    }

    /** The faults that matter most, once each. The seed chooses the targets and the gaps. */
    List<Episode> brief() {
        return List.of(
                held(new Fault(KILL, any(workers)), new Fault(PAUSE, any(PROXIES))),
                held(new Fault(PAUSE, any(workers)), new Fault(KILL, any(PROXIES)), new Fault(SEVER, CLIENTS)),
                held(new Fault(COMPACT_PAST, any(workers)), new Fault(KILL, FOLLOWER)),
                held(new Fault(PAUSE, LEADER), new Fault(CUT, any(workers))),
                new Episode(
                        List.of(new Fault(REVOKE, any(workers)), new Fault(CUT_REPORTS_TO, any(workers))),
                        gap(300),
                        false),
                held(new Fault(KILL, MAJORITY)));
    }

    /** This many faults, up to three at a time. */
    List<Episode> random(int count) {
        List<Episode> episodes = new ArrayList<>();
        for (int left = count; left > 0; ) {
            List<Fault> faults = new ArrayList<>();
            for (int size = Math.min(left, 1 + random.nextInt(MAX_OVERLAP)); faults.size() < size; ) {
                Fault next = draw();
                if (faults.stream().noneMatch(fault -> clash(fault, next))) {
                    faults.add(next);
                }
            }
            faults.sort(Comparator.comparing(fault -> !fault.needsHealth()));
            episodes.add(new Episode(faults, gap(2_000), random.nextBoolean()));
            left -= faults.size();
        }
        return episodes;
    }

    private Fault draw() {
        return switch (random.nextInt(10)) {
            case 0, 1, 2 -> new Fault(any(List.of(KILL, TERMINATE, PAUSE)), any(workers));
            case 3, 4 -> new Fault(any(List.of(CUT, SEVER, CUT_REPORTS_TO, REVOKE, COMPACT_PAST)), any(workers));
            case 5, 6 -> new Fault(any(List.of(KILL, TERMINATE, PAUSE, CUT, SEVER)), any(PROXIES));
            case 7, 8 -> new Fault(any(List.of(KILL, PAUSE)), any(List.of(LEADER, FOLLOWER, MAJORITY)));
            default ->
                random.nextBoolean()
                        ? new Fault(any(List.of(KILL, PAUSE, SEVER)), AGGREGATOR)
                        : new Fault(any(List.of(CUT, SEVER)), CLIENTS);
        };
    }

    private static boolean clash(Fault one, Fault other) {
        return one.target().equals(other.target())
                || (one.hitsStore() && other.hitsStore())
                || (one.needsHealth() && other.needsHealth());
    }

    private Episode held(Fault... faults) {
        return new Episode(List.of(faults), gap(300), true);
    }

    private Duration gap(int mostMillis) {
        return Duration.ofMillis(random.nextInt(mostMillis));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
