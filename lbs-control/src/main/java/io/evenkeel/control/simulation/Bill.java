package io.evenkeel.control.simulation;

import io.evenkeel.api.ServiceConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What an autoscaled fleet cost, and how busy its machines became. A load above 1 is more work than the machine can do.
 *
 * @param target the autoscaler's, in percent of mean CPU
 * @param machineHours those that start or drain included
 * @param worstRound the most load that any machine had in one round
 * @param machines for each minute, the most that were paid for
 * @param busiest for each minute, the most load that any machine had over a minute that ended in it
 */
public record Bill(int target, double machineHours, double worstRound, List<Integer> machines, List<Double> busiest) {
    /** In rounds. */
    static final int MINUTE = (int) Duration.ofMinutes(1).dividedBy(ServiceConfig.DEFAULT_INTERVAL);

    public Bill {
        machines = List.copyOf(machines);
        busiest = List.copyOf(busiest);
    }

    /** The most load that any machine had over a minute. */
    public double peak() {
        return Collections.max(busiest);
    }

    /** As a fraction of the baseline's machine-hours. */
    public double saving(Bill baseline) {
        return 1 - machineHours / baseline.machineHours;
    }

    static final class Builder {
        private final int target;
        private final List<Integer> machines = new ArrayList<>();
        private final List<Double> busiest = new ArrayList<>();
        private long machineRounds;
        private double worstRound;
        private int rounds;

        Builder(int target) {
            this.target = target;
        }

        /** Takes a round: its machines, and the greatest of their loads over the last minute and over the round itself. */
        void add(int paidFor, double overMinute, double overRound) {
            int minute = rounds++ / MINUTE;
            if (minute == machines.size()) {
                machines.add(0);
                busiest.add(0.0);
            }
            machines.set(minute, Math.max(machines.get(minute), paidFor));
            busiest.set(minute, Math.max(busiest.get(minute), overMinute));
            machineRounds += paidFor;
            worstRound = Math.max(worstRound, overRound);
        }

        Bill build() {
            return new Bill(target, machineRounds / (60.0 * MINUTE), worstRound, machines, busiest);
        }
    }
}
