package io.evenkeel.control.strategy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.control.law.Capacity;
import io.evenkeel.control.law.Law;
import io.evenkeel.control.law.Pid;
import io.evenkeel.control.membership.Member;
import io.evenkeel.core.control.Strategy;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The strategies that this process knows. Immutable. */
public final class Strategies {
    static final String PID = "pid";
    private static final String CAPACITY = "capacity";

    private final Map<String, Supplier<Law>> factories = new TreeMap<>();

    /**
     * The built-in strategies, and these.
     *
     * @throws InvalidValueException if a name is malformed or taken
     */
    public Strategies(Iterable<? extends Strategy> others) {
        factories.put(PID, Pid::new);
        factories.put(CAPACITY, Capacity::new);
        factories.put("round_robin", () -> (fleet, share, weights) -> Arrays.fill(weights, 1));
        factories.put("static", () -> (fleet, share, weights) -> asListed(fleet.members(), weights));
        for (Strategy strategy : others) {
            String field = "name of " + strategy.getClass().getName();
            String name = Names.requireName(field, strategy.name());
            if (factories.putIfAbsent(name, () -> new CustomStrategy(strategy.newWeigher())) != null) {
                throw new InvalidValueException(field, name, "a name that no other strategy has");
            }
        }
    }

    public static Strategies builtIn() {
        return new Strategies(Set.of());
    }

    /** The fraction of a blend that is ours to set from measurements. The rest is as its owner wrote or coded it. */
    public static double measuredPart(Map<String, Double> blend) {
        return (blend.getOrDefault(PID, 0.0) + blend.getOrDefault(CAPACITY, 0.0)) / 100;
    }

    /** In alphabetical order. */
    public Set<String> names() {
        return Collections.unmodifiableSet(factories.keySet());
    }

    /** The weights in force stand until the list is known. */
    private static void asListed(List<Member> members, double[] weights) {
        if (members.stream().noneMatch(Member::awaitsListing)) {
            Arrays.setAll(weights, row -> members.get(row).staticWeight());
        }
    }

    Law create(String name) {
        Supplier<Law> factory = factories.get(name);
        if (factory == null) {
            throw new InvalidValueException(
                    "strategy", name, "one that this worker has: " + String.join(", ", names()));
        }
        return factory.get();
    }
}
