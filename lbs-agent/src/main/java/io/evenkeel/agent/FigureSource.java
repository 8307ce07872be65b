package io.evenkeel.agent;

import java.io.IOException;
import java.util.Map;

/** Where some figures are read. Its {@code toString} names it in the log. */
interface FigureSource {
    /** Blocks for a bounded time. A figure that is not known is NaN. */
    Map<Figure, Double> sample() throws IOException, InterruptedException;
}
