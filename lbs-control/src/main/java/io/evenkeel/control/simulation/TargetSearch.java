package io.evenkeel.control.simulation;

import io.evenkeel.control.strategy.Strategies;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * Finds how high an autoscaler's target may be under a strategy, by playing the whole scenario for each target that it tries.
 * An autoscaler acts on the mean, so this is the only way in which a level fleet comes to need fewer machines.
 */
public record TargetSearch(Scenario scenario, Autoscaling settings, Strategies strategies, long seed, int rounds) {
    /** The peak is nearly in proportion to the target, so a few guesses mostly do. After them the range is halved. */
    private static final int GUESSES = 5;

    /** The run at a target that keeps every machine within {@code peak}, where one percent more does not. Empty if none does. */
    public Optional<Bill> highest(Map<String, Double> strategy, double peak) {
        return highest(target -> play(strategy, target), peak, (int) (100 * peak / (1 + 2 * settings.tolerance())));
    }

    /** {@code target} is in percent. */
    Bill play(Map<String, Double> strategy, int target) {
        return new AutoscaledFleet(scenario, settings, target, strategies, strategy, seed, rounds).play();
    }

    static Optional<Bill> highest(IntFunction<Bill> play, double peak, int firstGuess) {
        Optional<Bill> best = Optional.empty();
        int holds = 0;
        int fails = 101;
        int guess = firstGuess;
        for (int tries = 0; fails - holds > 1; tries++) {
            int target = tries < GUESSES ? Math.max(holds + 1, Math.min(fails - 1, guess)) : (holds + fails) / 2;
            Bill bill = play.apply(target);
            if (bill.peak() <= peak) {
                holds = target;
                best = Optional.of(bill);
            } else {
                fails = target;
            }
            guess = (int) (target * peak / bill.peak());
        }
        return best;
    }
}
