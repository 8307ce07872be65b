package io.evenkeel.control;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.core.control.Strategy;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The strategies that this process knows. Immutable. */
public final class Strategies {
    private static final String STATIC = "static";

    private final Map<String, Supplier<Law>> factories = new TreeMap<>();

    /**
     * The built-in strategies, and these.
     *
     * @throws InvalidValueException if a name is malformed or taken
     */
    public Strategies(Iterable<? extends Strategy> others) {
        factories.put("pid", Pid::new);
        factories.put("capacity", Capacity::new);
        factories.put("round_robin", () -> (fleet, weights) -> Arrays.fill(weights, 1));
        factories.put(
                STATIC,
                () -> (fleet, weights) ->
                        Arrays.setAll(weights, i -> fleet.members().get(i).staticWeight()));
        for (Strategy strategy : others) {
            String field = "name of " + strategy.getClass().getName();
            String name = Names.requireName(field, strategy.name());
            if (factories.putIfAbsent(name, () -> adapt(strategy.newWeigher())) != null) {
                throw new InvalidValueException(field, name, "a name that no other strategy has");
            }
        }
    }

    public static Strategies builtIn() {
        return new Strategies(Set.of());
    }

    /** In alphabetical order. */
    public Set<String> names() {
        return Collections.unmodifiableSet(factories.keySet());
    }

    /** Whether all weights are written by hand. Whoever does that wants them as written, and now. */
    static boolean isExact(Map<String, Double> percentages) {
        return percentages.getOrDefault(STATIC, 0.0) >= 100;
    }

    Law create(String name) {
        Supplier<Law> factory = factories.get(name);
        if (factory == null) {
            throw new InvalidValueException(
                    "strategy", name, "one that this worker has: " + String.join(", ", names()));
        }
        return factory.get();
    }

    private static Law adapt(Strategy.Weigher weigher) {
        return (fleet, weights) -> weigher.weigh(Collections.unmodifiableList(fleet.members()), weights);
    }
}
