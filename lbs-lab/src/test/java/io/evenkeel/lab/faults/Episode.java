package io.evenkeel.lab.faults;

import java.time.Duration;
import java.util.List;

/**
 * Faults that overlap. They begin in order, and are mended in order.
 *
 * @param gap the time between two beginnings, and between two mendings
 * @param held whether they last until leases have run out; otherwise they are mended after one more gap
 */
record Episode(List<Fault> faults, Duration gap, boolean held) {
    /** Those of these processes that can go on working. */
    List<String> spared(List<String> processes) {
        return processes.stream()
                .filter(name -> faults.stream()
                        .noneMatch(fault -> fault.disables() && fault.target().equals(name)))
                .toList();
    }

    /** Whether what is left must keep every service balanced. */
    boolean isSurvivable(List<String> workers) {
        return faults.stream().noneMatch(Fault::stopsWrites)
                && !spared(workers).isEmpty()
                && !spared(Datacenter.PROXIES).isEmpty();
    }

    @Override
    public String toString() {
        return faults + (held ? " held, " : " briefly, ") + gap.toMillis() + " ms apart";
    }
}
