package io.evenkeel.core.control;

import java.util.List;

/**
 * A way to weigh endpoints, named by {@code strategy:} in a service file. To add one, list its class in {@code
 * META-INF/services/io.evenkeel.core.control.Strategy} in a jar on the class path.
 */
public interface Strategy {
    String name();

    /** A weigher for one service. It may keep state, and is called by one thread at a time. */
    Weigher newWeigher();

    @FunctionalInterface
    interface Weigher {
        /**
         * Called in every round, and between rounds when the endpoints or settings change. It must not block. If it
         * throws, or leaves a weight that is not positive and finite, its previous weights stand.
         *
         * @param endpoints those in rotation; an endpoint is the same object for as long as it stays
         * @param weights one for each endpoint, to be changed in place. They arrive as this strategy last left them,
         *     scaled to a mean of 1, with 1 for a newcomer. Only their ratios matter.
         */
        void weigh(List<Observation> endpoints, double[] weights);
    }
}
