package io.evenkeel.control.strategy;

import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.checkpoint.BlendState;
import io.evenkeel.control.checkpoint.LawState;
import io.evenkeel.control.law.Fleet;
import io.evenkeel.control.law.Law;
import io.evenkeel.control.law.Pid;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.statistics.Weights;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Runs a service's strategies side by side, and sums their weights by percentage. */
public final class Blend {
    /** A change of percentages takes effect in this many equal parts, the first at once. */
    private static final int GLIDE_STEPS = 5;

    private static final class Part {
        double percentage;
        double[] weights;

        @Nullable
        Law law;

        Part(double[] weights) {
            this.weights = weights;
        }
    }

    private final Strategies strategies;
    private final Map<String, Part> parts = new TreeMap<>();
    private List<String> faults = List.of();
    private List<Member> members = List.of();
    private double[] blended = {};
    private double[] glideFrom = {};
    private int glideStepsLeft;

    public Blend(Strategies strategies) {
        this.strategies = strategies;
    }

    public Blend(Strategies strategies, BlendState state, List<Member> rotation, List<Pool> pools) {
        this(strategies);
        members = rotation;
        glideFrom = byRow(state.getGlideFromList());
        glideStepsLeft = state.getGlideStepsLeft();
        state.getPartsMap().forEach((name, saved) -> {
            Part part = new Part(byRow(saved.getWeightsList()));
            part.percentage = saved.getPercentage();
            if (!saved.getLaw().equals(LawState.getDefaultInstance())) {
                part.law = strategies.create(name);
                part.law.restore(saved.getLaw(), rotation, pools);
            }
            parts.put(name, part);
        });
        sum();
    }

    /** A strategy that is new to the service starts from the weights in force. Returns whether anything changed. */
    @CanIgnoreReturnValue
    public boolean configure(ServiceConfig config) {
        if (config.strategy().equals(Maps.transformValues(parts, part -> part.percentage))) {
            return false;
        }
        parts.keySet().retainAll(config.strategy().keySet());
        config.strategy()
                .forEach((name, percentage) ->
                        parts.computeIfAbsent(name, key -> new Part(blended.clone())).percentage = percentage);
        boolean underTraffic = members.stream().anyMatch(member -> member.isMeasured(config.metrics()));
        glideStepsLeft = underTraffic && !config.isStatic() ? GLIDE_STEPS - 1 : 0;
        glideFrom = blended.clone();
        return true;
    }

    /** Moves a change of percentages on by one round. */
    public void advance() {
        glideStepsLeft = Math.max(0, glideStepsLeft - 1);
    }

    /** Follows the rotation, and returns its weights so far: the previous owner's, or for a newcomer the mean. */
    @CanIgnoreReturnValue
    public double[] follow(List<Member> next) {
        if (!next.equals(members)) {
            Map<Member, Integer> rows = new HashMap<>();
            members.forEach(member -> rows.put(member, rows.size()));
            int[] from = next.stream()
                    .mapToInt(member -> rows.getOrDefault(member, -1))
                    .toArray();
            parts.forEach((name, part) ->
                    part.weights = realign(part.weights, from, row -> inheritedWeight(next.get(row), name)));
            blended = realign(blended, from, row -> inheritedWeight(next.get(row), ""));
            glideFrom = realign(glideFrom, from, row -> 1);
        }
        members = next;
        return blended;
    }

    /** The fleet must be the rotation that was last followed. */
    public Proposal weigh(Fleet fleet) {
        faults = new ArrayList<>();
        if (!members.isEmpty()) {
            parts.forEach((name, part) -> run(name, part, fleet));
        }
        sum();
        return new Proposal(
                blended,
                Maps.transformValues(parts, part -> part.weights),
                () -> pid().map(pid -> pid.proven(fleet.pools(), members.size()))
                        .orElseGet(() -> new double[members.size()]));
    }

    /** In words, the strategies that are unknown or have failed. Their last weights stand. */
    public List<String> faults() {
        return faults;
    }

    /** Present while {@code pid} is among the strategies, even as a dry run. */
    public Optional<Pid> pid() {
        Part part = parts.get(Strategies.PID);
        return !members.isEmpty() && part != null && part.law instanceof Pid pid ? Optional.of(pid) : Optional.empty();
    }

    public BlendState snapshot() {
        BlendState.Builder state = BlendState.newBuilder()
                .addAllGlideFrom(Doubles.asList(glideFrom))
                .setGlideStepsLeft(glideStepsLeft);
        parts.forEach((name, part) -> state.putParts(
                name,
                BlendState.Part.newBuilder()
                        .setPercentage(part.percentage)
                        .addAllWeights(Doubles.asList(part.weights))
                        .setLaw(
                                part.law == null || members.isEmpty()
                                        ? LawState.getDefaultInstance()
                                        : part.law.snapshot())
                        .build()));
        return state.build();
    }

    private void run(String name, Part part, Fleet fleet) {
        double[] weights = part.weights.clone();
        try {
            part.law = part.law != null ? part.law : strategies.create(name);
            part.law.weigh(fleet, part.percentage / 100, weights);
        } catch (Exception | LinkageError | AssertionError | StackOverflowError e) {
            // A third party's code: whatever it does, the service keeps its weights.
            String cause =
                    e instanceof InvalidValueException ? e.getMessage() : InvalidValueException.printable(e.toString());
            faults.add("strategy " + name + " failed: " + cause);
            return;
        }
        for (int row = 0; row < weights.length; row++) {
            if (!(weights[row] > 0 && Double.isFinite(weights[row]))) {
                faults.add("strategy " + name + " gave " + members.get(row).address() + " the weight " + weights[row]);
                return;
            }
        }
        Weights.normalise(weights);
        part.weights = weights;
    }

    private void sum() {
        double past = (double) glideStepsLeft / GLIDE_STEPS;
        blended = new double[members.size()];
        for (Part part : parts.values()) {
            for (int row = 0; row < blended.length; row++) {
                blended[row] += part.percentage / 100 * ((1 - past) * part.weights[row] + past * glideFrom[row]);
            }
        }
    }

    private double[] byRow(List<Double> saved) {
        if (saved.size() != members.size()) {
            throw new IllegalArgumentException(saved.size() + " weights for " + members.size() + " members");
        }
        return Doubles.toArray(saved);
    }

    /** {@code from} gives each row's place in {@code before}, or -1 for a newcomer. */
    private static double[] realign(double[] before, int[] from, IntToDoubleFunction newcomer) {
        double mean = Arrays.stream(from)
                .filter(row -> row >= 0)
                .mapToDouble(row -> before[row])
                .average()
                .orElse(1);
        double[] after = new double[from.length];
        Arrays.setAll(after, row -> from[row] >= 0 ? before[from[row]] / mean : newcomer.applyAsDouble(row));
        Weights.normalise(after);
        return after;
    }

    /** A strategy that the previous owner did not run starts from those that it did. */
    private static double inheritedWeight(Member member, String strategy) {
        Endpoint row = member.inherited();
        if (row == null) {
            return 1;
        }
        // Proposals are from before slow start.
        double general = row.ramp() >= 1
                ? row.weight()
                : row.proposals().values().stream()
                        .mapToInt(weight -> weight)
                        .average()
                        .orElse(Endpoint.MEAN_WEIGHT);
        Integer own = row.proposals().get(strategy);
        return Math.max(1, own != null ? own : general) / Endpoint.MEAN_WEIGHT;
    }
}
