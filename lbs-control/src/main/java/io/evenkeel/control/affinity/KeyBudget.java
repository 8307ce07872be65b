package io.evenkeel.control.affinity;

import io.evenkeel.control.statistics.Sample;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Decides which of a pool's endpoints change their share of the keys. A large error is mended at once, and so are the small ones
 * that follow it. Otherwise small errors share a budget, the worst first, and the least are left alone.
 */
final class KeyBudget {
    private static final double SMALL_ERROR = 0.02;
    private static final double LARGE_ERROR = 0.07;

    /** An endpoint that is short of load harms only by what the others must carry for it. */
    private static final double LARGE_SHORTFALL = 0.15;

    /** Of the keys, as the weights have it. Hashing moves up to twice that, and a minute can also spend the last one's savings. */
    private static final double PER_MINUTE = 0.002;

    private static final int ROUNDS_TO_SETTLE = 6;

    /** A weight of the law's strays by about this part of the noise in one signal. */
    private static final double LAW_NOISE = 0.15;

    /** Reserves are kept for as long as they add no more than this to the others' load. */
    private static final double MOST_SHORTFALL = 0.02;

    private record Move(KeyShare endpoint, double by) {}

    private boolean started;
    private double saved;
    private int unsettledRounds;

    void beginRound(Duration interval, List<KeyShare> endpoints) {
        saved = Math.min(
                PER_MINUTE,
                saved + PER_MINUTE * interval.toNanos() / Duration.ofMinutes(1).toNanos());
        unsettledRounds = Math.max(0, unsettledRounds - 1);
        if (Sample.of(endpoints, KeyShare::shortfall).mean() > MOST_SHORTFALL) {
            endpoints.forEach(KeyShare::lowerReserve);
        }
    }

    /** Leaves the shares with a mean of 1, and returns whether any has moved. */
    boolean move(List<KeyShare> endpoints, double noise) {
        if (!started) {
            started = true;
            double inherited = level(endpoints);
            endpoints.stream()
                    .filter(endpoint -> !Double.isNaN(endpoint.share))
                    .forEach(endpoint -> endpoint.inherit(inherited));
        }
        double level = level(endpoints);
        boolean moved = false;
        List<Move> small = new ArrayList<>();
        for (KeyShare endpoint : endpoints) {
            double wanted = endpoint.wanted(level);
            double by = wanted - endpoint.share;
            // In parts of its load, much of which may not follow its weight.
            double error = (Math.exp(wanted) - Math.exp(endpoint.share)) / (level * Math.exp(endpoint.due));
            double doubt = Math.hypot(endpoint.surplus.uncertainty() / Math.exp(endpoint.due), LAW_NOISE * noise);
            boolean pinned = endpoint.isPinned() && !endpoint.hotKey.isSpilling();
            boolean large = !pinned && Math.abs(error) > (error < 0 ? LARGE_ERROR : LARGE_SHORTFALL) + 3 * doubt;
            if (Double.isNaN(by) || large || (endpoint.limited && Math.abs(by) > SMALL_ERROR)) {
                unsettledRounds = large && !endpoint.limited ? ROUNDS_TO_SETTLE : unsettledRounds;
                endpoint.move(wanted, 1);
                moved = true;
            } else if (!pinned && Math.abs(error) > SMALL_ERROR + 3 * doubt) {
                small.add(new Move(endpoint, by));
            }
        }
        moved |= spend(small, endpoints.size());
        double mean = Math.log(
                Sample.of(endpoints, endpoint -> Math.exp(endpoint.share)).mean());
        endpoints.forEach(endpoint -> endpoint.share -= mean);
        return moved;
    }

    /** Every new table moves some keys besides those that it must, so the budget is saved up and spent at once. */
    private boolean spend(List<Move> moves, int size) {
        if (moves.isEmpty() || (unsettledRounds == 0 && saved < PER_MINUTE)) {
            return false;
        }
        double left = unsettledRounds > 0 ? 1 : saved;
        saved = 0;
        moves.sort(Comparator.comparingDouble(move -> move.by() < 0 ? 2 * move.by() : -move.by()));
        for (Move move : moves) {
            double keys = Math.abs(move.by()) * Math.exp(move.endpoint().share) / size;
            if (left > 0) {
                move.endpoint().move(move.endpoint().share + move.by(), Math.min(1, left / keys));
            }
            left -= keys;
        }
        return true;
    }

    /** The level to bring all to. The median leaves the most endpoints as they are. */
    private static double level(List<KeyShare> endpoints) {
        double median = Sample.of(
                        endpoints, endpoint -> endpoint.isPinned() || endpoint.limited ? Double.NaN : endpoint.level())
                .median();
        return Double.isNaN(median) ? 1 : median;
    }
}
