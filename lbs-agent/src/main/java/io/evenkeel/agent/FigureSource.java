package io.evenkeel.agent;

import io.evenkeel.api.Figure;
import io.evenkeel.sources.prometheus.Answer;
import java.io.IOException;
import java.util.Map;

/** Where some figures are read. Its {@code toString} names it in the log. */
interface FigureSource {
    /** Blocks for a bounded time. */
    Map<Figure, Answer> sample() throws IOException, InterruptedException;
}
