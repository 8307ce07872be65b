package io.evenkeel.control.simulation;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Decides as Kubernetes' HorizontalPodAutoscaler does for a CPU target with no {@code behavior}:
 * {@code replicas = ceil(ready × mean CPU / target)}, in whole percent, unless that ratio is within the tolerance of 1.
 */
public final class ModelAutoscaler {
    /** Rounds between decisions: the controller's 15 s. */
    static final int PERIOD = 3;

    private static final int LEAST_GROWTH_LIMIT = 4;

    private record Recommendation(int round, int replicas) {}

    private final Autoscaling settings;
    private final int target;

    /** Those of the stabilization window, oldest first. */
    private final Deque<Recommendation> recent = new ArrayDeque<>();

    private int replicas;

    /** {@code target} is in percent. */
    public ModelAutoscaler(Autoscaling settings, int target, int replicas) {
        this.settings = settings;
        this.target = target;
        this.replicas = replicas;
        recent.add(new Recommendation(0, replicas));
    }

    public int replicas() {
        return replicas;
    }

    /**
     * Sets {@link #replicas}.
     *
     * @param ready how many of the replicas have a figure; the rest are starting
     * @param cpu the sum of those figures
     */
    public void decide(int round, int ready, double cpu) {
        if (ready == 0) {
            return;
        }
        recent.removeIf(old -> old.round() < round - settings.stabilization());
        recent.add(new Recommendation(round, recommend(ready, cpu)));
        int stable = recent.stream().mapToInt(Recommendation::replicas).max().orElseThrow();
        int most = Math.min(settings.max(), Math.max(2 * replicas, LEAST_GROWTH_LIMIT));
        replicas = Math.max(settings.min(), Math.min(most, stable));
    }

    /** Those that are starting count as idle when the rest are too busy, so that none is asked for twice. */
    private int recommend(int ready, double cpu) {
        boolean growing = ratio(cpu, ready) > 1;
        int counted = growing ? replicas : ready;
        double ratio = ratio(cpu, counted);
        boolean leave = ratio <= 1 + settings.tolerance() && (growing || ratio >= 1 - settings.tolerance());
        return leave ? replicas : (int) Math.ceil(ratio * counted);
    }

    private double ratio(double cpu, int machines) {
        return Math.floor(100 * cpu / machines + 1e-9) / target;
    }
}
