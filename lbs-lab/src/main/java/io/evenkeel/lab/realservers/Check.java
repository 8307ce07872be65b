package io.evenkeel.lab.realservers;

import java.util.ArrayList;
import java.util.List;

/** A figure of Evenkeel's in one phase, and the most that it may be. */
record Check(String phase, Figure figure, double value, double limit) {
    private static final double LEVEL = 1.05;
    private static final double MARGIN = 1.2;
    private static final int MACHINES = Machine.values().length;

    enum Figure {
        MAX_OVER_AVG("settled max/avg"),
        BUSIEST("busiest healthy server, over round robin's among the healthy"),
        SICK_SHARE("sick server's greatest share, over the greater of an equal share and its share before");

        final String title;

        Figure(String title) {
            this.title = title;
        }
    }

    /** The first phase must be a healthy one. */
    static List<Check> of(List<Phase> phases) {
        List<Check> checks = new ArrayList<>();
        for (int i = 0; i < phases.size(); i++) {
            Phase phase = phases.get(i);
            Machine sick = phase.sick();
            if (phase.kind() == Phase.Kind.SETTLES) {
                checks.add(new Check(
                        phase.name(), Figure.MAX_OVER_AVG, phase.evenkeel().settledMaxOverAvg(null), LEVEL));
            }
            checks.add(busiest(phase));
            if (sick != null) {
                double due = Math.max(
                        1.0 / MACHINES, phases.get(i - 1).evenkeel().settled().share(sick));
                checks.add(new Check(
                        phase.name(), Figure.SICK_SHARE, phase.evenkeel().greatestShare(sick) / due, MARGIN));
            }
        }
        return checks;
    }

    /** Round robin goes on feeding a sick server. Among the healthy alone, each would get its part of those requests. */
    private static Check busiest(Phase phase) {
        Machine sick = phase.sick();
        int healthy = sick == null ? MACHINES : MACHINES - 1;
        double roundRobin = phase.roundRobin().peakCores(sick) * MACHINES / healthy;
        return new Check(phase.name(), Figure.BUSIEST, phase.evenkeel().peakCores(sick) / roundRobin, MARGIN);
    }

    /** False for a fleet that did no work, whose figures are not numbers. */
    boolean met() {
        return value <= limit;
    }
}
