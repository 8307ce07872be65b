package io.evenkeel.control;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.InvalidValueException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Runs a service's strategies side by side, and sums their weights by percentage. */
final class Blend {
    /** A change of percentages takes effect in this many equal parts, the first at once. */
    private static final int GLIDE_STEPS = 5;

    private static final class Part {
        final String name;
        double share;
        double[] weights;

        @Nullable
        Law law;

        Part(String name, double[] weights) {
            this.name = name;
            this.weights = weights;
        }
    }

    private final Strategies strategies;
    private final Map<String, Part> parts = new TreeMap<>();
    private List<String> faults = List.of();
    private Map<String, Double> percentages = Map.of();
    private List<Member> members = List.of();
    private double[] blended = {};
    private double[] draft = {};
    private double[] glideFrom = {};
    private int glideStepsLeft;

    Blend(Strategies strategies) {
        this.strategies = strategies;
    }

    /** A strategy that is new to the service starts from the weights in force. Returns whether anything changed. */
    boolean configure(Map<String, Double> next) {
        if (next.equals(percentages)) {
            return false;
        }
        percentages = next;
        parts.keySet().retainAll(next.keySet());
        next.forEach((name, percentage) ->
                parts.computeIfAbsent(name, key -> new Part(name, blended.clone())).share = percentage / 100);
        glideStepsLeft =
                !Strategies.isExact(next) && members.stream().anyMatch(Member::isMeasured) ? GLIDE_STEPS - 1 : 0;
        glideFrom = blended.clone();
        return true;
    }

    /** Moves a change of percentages on by one round. */
    void advance() {
        glideStepsLeft = Math.max(0, glideStepsLeft - 1);
    }

    /** The weight of each member in rotation, before slow start. The array is reused. */
    double[] weigh(Law.Fleet fleet) {
        seat(fleet.members());
        faults = new ArrayList<>();
        Arrays.fill(blended, 0);
        double past = (double) glideStepsLeft / GLIDE_STEPS;
        for (Part part : parts.values()) {
            if (!members.isEmpty()) {
                run(part, fleet);
            }
            for (int i = 0; i < blended.length; i++) {
                blended[i] += part.share * ((1 - past) * part.weights[i] + past * glideFrom[i]);
            }
        }
        return blended;
    }

    List<String> faults() {
        return faults;
    }

    Pid.@Nullable LastStep lastStep(Member member) {
        Part part = parts.get("pid");
        return part != null && part.law instanceof Pid pid ? pid.lastStep(member) : null;
    }

    Map<String, Integer> proposals(int row) {
        if (parts.size() == 1) {
            // The usual case, in which a table's rows need no copy of this.
            Part only = parts.values().iterator().next();
            return Map.of(only.name, Publisher.toInteger(only.weights[row]));
        }
        Map<String, Integer> proposals = new HashMap<>();
        parts.forEach((name, part) -> proposals.put(name, Publisher.toInteger(part.weights[row])));
        return proposals;
    }

    /** Whether {@link #proposals} would differ from these by more than the threshold. */
    boolean hasMoved(int row, Map<String, Integer> shown, double threshold) {
        for (Part part : parts.values()) {
            Integer before = shown.get(part.name);
            if (before == null || Publisher.move(Publisher.toInteger(part.weights[row]), before) > threshold) {
                return true;
            }
        }
        return shown.size() != parts.size();
    }

    /** Takes the members' weights from the previous owner's table, without running any strategy. */
    void restore(List<Member> rotation) {
        seat(rotation);
    }

    void carry(Checkpoint checkpoint) {
        percentages = checkpoint.map(percentages, 0.0, checkpoint::number);
        faults = checkpoint.list(faults, "", checkpoint::text);
        members = checkpoint.members(members);
        blended = checkpoint.numbers(blended);
        glideFrom = checkpoint.numbers(glideFrom);
        glideStepsLeft = checkpoint.number(glideStepsLeft);
        draft = new double[members.size()];
        for (String name : new TreeSet<>(percentages.keySet())) {
            Part part = parts.computeIfAbsent(name, key -> new Part(name, blended));
            part.share = checkpoint.number(part.share);
            part.weights = checkpoint.numbers(part.weights);
            if (checkpoint.flag(part.law instanceof Law.Learning)) {
                part.law = part.law != null ? part.law : strategies.create(name);
                ((Law.Learning) part.law).carry(checkpoint);
            }
        }
    }

    private void run(Part part, Law.Fleet fleet) {
        System.arraycopy(part.weights, 0, draft, 0, draft.length);
        try {
            part.law = part.law != null ? part.law : strategies.create(part.name);
            part.law.weigh(fleet, draft);
        } catch (Exception | LinkageError | AssertionError | StackOverflowError e) {
            // A third party's code: whatever it does, the service keeps its weights.
            String cause =
                    e instanceof InvalidValueException ? e.getMessage() : InvalidValueException.printable(e.toString());
            faults.add("strategy " + part.name + " failed: " + cause);
            return;
        }
        for (int i = 0; i < draft.length; i++) {
            if (!(draft[i] > 0 && Double.isFinite(draft[i]))) {
                faults.add("strategy " + part.name + " gave " + members.get(i).address() + " the weight " + draft[i]);
                return;
            }
        }
        Weights.normalise(draft);
        System.arraycopy(draft, 0, part.weights, 0, draft.length);
    }

    /** Lays the arrays out for these members, keeping the weights of those that were here before. */
    private void seat(List<Member> next) {
        if (next.equals(members)) {
            members = next;
            return;
        }
        for (Part part : parts.values()) {
            part.weights = reseat(next, part.weights, member -> inheritedWeight(member, part.name));
        }
        blended = reseat(next, blended, member -> inheritedWeight(member, ""));
        glideFrom = reseat(next, glideFrom, member -> 1);
        draft = new double[next.size()];
        members = next;
        for (int i = 0; i < next.size(); i++) {
            next.get(i).slot = i;
        }
    }

    private static double[] reseat(List<Member> next, double[] before, ToDoubleFunction<Member> initial) {
        // Newcomers get the mean of those that stay.
        double mean = next.stream()
                .filter(member -> member.slot >= 0)
                .mapToDouble(member -> before[member.slot])
                .average()
                .orElse(1);
        double[] after = next.stream()
                .mapToDouble(member -> member.slot >= 0 ? before[member.slot] / mean : initial.applyAsDouble(member))
                .toArray();
        Weights.normalise(after);
        return after;
    }

    private static double inheritedWeight(Member member, String strategy) {
        Endpoint row = member.inherited;
        if (row == null) {
            return 1;
        }
        Integer proposal = row.proposals().get(strategy);
        return (proposal != null ? Math.max(1, proposal) : row.weight() / member.warmth()) / Endpoint.MEAN_WEIGHT;
    }
}
